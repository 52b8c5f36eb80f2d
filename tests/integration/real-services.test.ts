// A new user's first runs, on a service that was not written for ackproof.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { run, type ScenarioResult } from '../../harness/index.ts';

const service = resolve('tests/fixtures/billing');
const folder = mkdtempSync(join(tmpdir(), 'real-services-'));
afterAll(() => rmSync(folder, { recursive: true }));

/** Runs the service's scenario once for each set of changes, all on the same servers. */
async function audit<Name extends string>(changes: Record<Name, object>) {
  const out = mkdtempSync(join(folder, 'run-'));
  const variants = Object.entries<object>(changes).map(([name, change]) => ({ name, ...change }));
  const file = join(out, 'scenario.json');
  writeFileSync(
    file,
    JSON.stringify({ extends: join(service, 'scenario.yaml'), consumer: { cwd: service }, variants }),
  );
  const { scenarios } = await run(file, { out });
  return Object.fromEntries(variants.map(({ name }, index) => [name, scenarios[index]])) as Record<
    Name,
    ScenarioResult
  >;
}

const killedAfterItsWork = { sweep: null, faults: [{ after: 'db.commit', message: 2, do: 'kill' }] };
const builds = join(folder, 'builds');
const build = `echo built >> '${builds}'`;

describe('a service with fixed names, its own topology, migrations, seeded rows and binary bodies', () => {
  const cases = {
    safe: {
      ...killedAfterItsWork,
      // In a home without its cache, npm would look for an update.
      consumer: { build, command: 'npm start', replicas: 2, env: { WORKERS: 2, WARM_UP_MS: 500, HOME: folder } },
    },
    flawed: {
      messages: { id: 'uuid' },
      consumer: { build, prepare: 'node migrate.js uuid', env: { FLAW: 'no-inbox' } },
      sweep: ['error'],
    },
    countsTheSeed: { effects: [{ name: 'points', postgres: { query: 'select id from accounts' } }] },
    wrongBody: { messages: { command: null } },
    wrongSubject: { broker: { source: 'payment.succeeded' } },
    databaseTls: { consumer: { env: { DATABASE_URL: '${postgres.url}?sslmode=require' } } },
    brokerTls: { consumer: { env: { NATS_URL: 'tls://${broker.host}:${broker.port}' } } },
    brokenBuild: { consumer: { build: 'echo no compiler; exit 7' } },
  };
  let results: Record<keyof typeof cases, ScenarioResult>;
  beforeAll(async () => void (results = await audit(cases)));

  test('passes behind npm, with a slow start, forked workers, and replicas that listen on the same port', () => {
    expect(results.safe).toMatchObject({ verdict: 'pass', trials: 2 });
  });

  test('is caught at its own statement, and its health check is not swept', () => {
    const { anomalies, trialResults, reason } = results.flawed;
    expect(reason).toBeUndefined();
    expect(anomalies).toMatchObject([{ kind: 'duplicate', effect: 'points' }]);
    const swept = new Set(trialResults.flatMap(({ cell }) => cell?.step ?? []));
    expect([...swept]).toEqual(['update accounts set points = points + $2 where id = $1']);
  });

  test('is built once for all its scenarios', () => {
    expect(readFileSync(builds, 'utf8')).toBe('built\n');
  });

  test.for([
    ['countsTheSeed', /finds the message before it is published/],
    ['wrongBody', /exited by itself[^]*incorrect header check/],
    ['wrongSubject', /the publish was refused.*no responders/],
    ['databaseTls', /sslmode=disable/],
    ['brokerTls', /turn TLS off/],
    ['brokenBuild', /consumer\.build[^]*no compiler/],
  ] as const)('is told what is wrong with the scenario: %s', ([name, reason]) => {
    expect(results[name]).toMatchObject({ verdict: 'inconclusive', reason: expect.stringMatching(reason) });
  });
});

test('a forgotten variable stops the run, before the migrations reach the real database', async () => {
  let connections = 0;
  const real = createServer((socket) => (connections++, socket.destroy())).listen(0, '127.0.0.1');
  await once(real, 'listening');
  onTestFinished(() => void real.close());
  const address = `127.0.0.1:${(real.address() as AddressInfo).port}`;

  const env = { DATABASE_URL: null, DB_URL: '${postgres.url}', FALLBACK_DATABASE_URL: `postgres://me@${address}/real` };
  const { forgetful } = await audit({ forgetful: { consumer: { env } } });
  expect(forgetful).toMatchObject({ verdict: 'inconclusive', reason: expect.stringContaining(address) });
  expect(connections).toBe(0);
});
