import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SUPERUSER } from '../../harness/effects/postgres/service.ts';
import { run } from '../../harness/index.ts';
import { COMPOSE_FILE } from '../../harness/package.ts';
import { makeTempFolder } from '../../harness/runtime/leftovers.ts';
import { runScenarios } from '../../harness/explore/run.ts';
import { loadScenarios } from '../../harness/scenario/load.ts';
import { docker } from '../support/docker.ts';

const folder = makeTempFolder();
const PROJECT = 'ackproof-lab-test';
const compose = (...args: string[]): Promise<unknown> =>
  promisify(execFile)('docker-compose', [
    '-p',
    PROJECT,
    '-f',
    COMPOSE_FILE,
    '--progress',
    'quiet',
    '--profile',
    '*',
    ...args,
  ]);
const labContainers = (): string[] =>
  docker('ps', '-a', '--filter=label=ackproof.lab.group', '--format={{.ID}} {{.State}}');
/** As a user finds it, at the top of the file. */
const portOf = (name: string): number =>
  Number(new RegExp(`${name} (\\d+)`).exec(readFileSync(COMPOSE_FILE, 'utf8'))?.[1]);

/** Gives what the run said of the lab. Every scenario must end as expected. */
async function attach(settings: object): Promise<string[]> {
  const file = join(folder.path, 'scenario.json');
  const reference = join(import.meta.dirname, '../../scenarios/consumers/_reference.yaml');
  writeFileSync(file, JSON.stringify({ extends: reference, ...settings }));
  const said: string[] = [];
  const options = { out: join(folder.path, 'out'), attach: true, onProgress: (line: string) => said.push(line) };
  const { scenarios } = await runScenarios(loadScenarios([file]), options);
  expect(scenarios.filter(({ asExpected }) => !asExpected)).toEqual([]);
  return said.filter((line) => line.includes('lab')).sort();
}

beforeAll(async () => {
  await expect(
    run(join(import.meta.dirname, '../../scenarios/tour'), { attach: true, out: folder.path }),
  ).rejects.toThrow(/no lab to attach to/);
  await compose('up', '--wait');
});
afterAll(() => Promise.all([compose('down', '--volumes', '--timeout', '0'), folder.remove()]));

test("a run uses the lab's servers, faults and all, and leaves them running with only what was there", async () => {
  const database = new pg.Pool({ host: '127.0.0.1', port: portOf('postgres sql'), ...SUPERUSER, database: 'postgres' });
  await database.query('create database mine');
  const before = labContainers();
  const startedAt = (): string[] => docker('inspect', '--format={{.State.StartedAt}}', `${PROJECT}-rabbitmq-1-1`);
  const firstStart = startedAt();

  const said = await attach({
    brokers: ['rabbitmq', 'jetstream', 'kafka', 'redis-stream'],
    consumer: { command: 'node worker.js --handler charge --key business', env: { HTTP_URL: '${http.url}' } },
    effects: [
      { name: 'charge', http: { idempotencyKey: 'Idempotency-Key' } },
      {
        name: 'points',
        postgres: {
          setup: 'create table grants (payment_id text, points int); create table inbox (id text primary key)',
          query: 'select payment_id as id from grants',
        },
      },
    ],
    faults: [
      { before: 'ack', message: 1, do: 'kill' },
      { before: 'db.commit', message: 2, do: 'cut', link: 'postgres', for: '100ms' },
      { before: 'ack', message: 3, do: 'restart-broker', how: 'kill' },
    ],
  });

  expect(said).toEqual(
    ['kafka', 'nats', 'postgres', 'rabbitmq', 'redis'].map((name) => `Attached to the lab's ${name}.`),
  );
  expect(startedAt()).not.toEqual(firstStart);
  expect(labContainers()).toEqual(before);
  const { rows } = await database.query('select datname from pg_database where not datistemplate order by 1');
  expect(rows).toEqual([{ datname: 'mine' }, { datname: 'postgres' }]);
  await database.end();
});

test('it takes over from a run that was killed, and keeps fixed names away from a broker with data on it', async () => {
  const redis = new Redis(portOf('redis client'), '127.0.0.1', { maxRetriesPerRequest: null }).on('error', () => {});
  await redis.set('payments', 'mine');
  const api = `http://127.0.0.1:${portOf('redis client \\d+, toxiproxy api')}/proxies`;
  for (const name of ['route0', 'mine']) {
    await fetch(api, {
      method: 'POST',
      body: JSON.stringify({ name, listen: '127.0.0.1:0', upstream: '127.0.0.1:1' }),
    });
  }
  docker('pause', `${PROJECT}-redis-1`);

  const said = await attach({
    broker: { kind: 'redis-stream' },
    variants: [
      { name: 'a broker-wide fault', faults: [{ before: 'ack', message: 1, do: 'restart-broker' }] },
      { name: 'a fixed name', broker: { source: 'payments' }, faults: [] },
    ],
  });

  expect(said).toContain("Attached to the lab's redis.");
  expect(said.join('\n')).toContain('redis holds data');
  expect(await redis.keys('*')).toEqual(['payments']);
  expect(await redis.get('payments')).toBe('mine');
  expect(Object.keys((await (await fetch(api)).json()) as object)).toEqual(['mine']);
  redis.disconnect();
});
