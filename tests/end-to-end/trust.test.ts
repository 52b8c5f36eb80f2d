import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ackproof, kinds, readOut, run, scenarioFile, scratch, worker } from '../support/run.ts';

const filesUnder = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

test('secrets reach the consumer and no file, and the repro still has them', async () => {
  const consumer = {
    command:
      'echo "$API_TOKEN $DB_PASSWORD $OTHER_URL $UNASKED"; test "$API_TOKEN" = tok-3f9a1c && exec node worker.js --handler plain',
    env: { API_TOKEN: 'tok-3f9a1c', DB_PASSWORD: '${env.REAL_PASSWORD}', OTHER_URL: 'https://me:hunter22@example.com' },
  };
  const env = { REAL_PASSWORD: 'pw-77d0e2', UNASKED: 'not-inherited' };
  const first = await run(
    {
      consumer: { ...consumer, command: consumer.command.replace('tok-3f9a1c', '"$(echo tok-3f9)a1c"') },
      faults: [{ before: 'ack', do: 'kill' }],
    },
    [],
    { env },
  );
  const written = [first.text, ...filesUnder(first.out).map((path) => readFileSync(path, 'utf8'))].join('\n');
  expect(written).toContain('<secret> <secret>');
  expect(written).not.toMatch(/tok-3f9a1c|pw-77d0e2|hunter22|not-inherited/);

  const again = await run([join(first.out, first.result.scenarios[0].anomalies[0].repro)], [], { env });
  expect(kinds(again.result.scenarios[0])).toEqual(['duplicate']);
});

test('a consumer that prints without end does not fill the disk', async () => {
  const { exitCode, out, text } = await run({
    consumer: { command: 'yes chatter & exec node worker.js --handler inbox' },
    faults: [],
  });
  expect(exitCode, text).toBe(0);
  expect(Math.max(...filesUnder(join(out, 'histories')).map((path) => statSync(path).size))).toBeLessThan(500_000);
});

test('a slow consumer that is making progress is not stuck', async () => {
  // In all it takes longer than the broker's timer plus the 10 s after which a message counts as stuck.
  const { result } = await run({
    broker: { kind: 'jetstream', consumer: { ack_wait: '2s', max_ack_pending: 1 } },
    consumer: worker('--handler inbox --work 1000'),
    messages: { count: 16 },
    faults: [],
  });
  expect(result.scenarios).toMatchObject([{ verdict: 'pass' }]);
});

test('two runs at once, even into one folder, do not disturb each other', async () => {
  const out = scratch();
  const start = (handler) =>
    ackproof([
      'run',
      scenarioFile({ consumer: worker(`--handler ${handler}`), faults: [{ before: 'ack', do: 'kill' }] }),
      '--out',
      out,
    ]);
  const [flawed, safe] = await Promise.all([start('plain'), start('inbox')]);
  expect([flawed.exitCode, safe.exitCode]).toEqual([1, 0]);
  const [{ verdict, trialResults }] = readOut(out).result.scenarios;
  expect(await ackproof(['check', join(out, trialResults[1].history)])).toMatchObject({
    exitCode: verdict === 'pass' ? 0 : 1,
  });
});
