import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InputError, run } from '../../harness/index.ts';
import { ackproof, ROOT, scenarioFile, scratch, worker } from '../support/run.ts';

test('the library gives the result, and rejects a bad file', async () => {
  const file = scenarioFile({
    consumer: worker('--handler plain'),
    faults: [{ after: 'db.commit', message: 2, do: 'kill' }],
  });
  const { scenarios } = await run(file, { out: scratch() });
  expect(scenarios).toMatchObject([
    { verdict: 'fail', asExpected: false, anomalies: [{ kind: 'duplicate', effect: 'points' }] },
  ]);
  await expect(run(scenarioFile({ swep: 'all' }))).rejects.toBeInstanceOf(InputError);
});

test.each(['rabbitmq', 'jetstream', 'nats', 'kafka', 'redis-stream', 'redis-list'])(
  'init writes a valid scenario for %s',
  async (broker) => {
    const cwd = scratch();
    await ackproof(['init', '--broker', broker, '--command', `python3 -c 'a: "b" # c'`], { cwd });
    expect(await ackproof(['list', 'ackproof.yaml'], { cwd })).toMatchObject({ exitCode: 0 });
    const [, schema] = /\$schema=(.*)/.exec(readFileSync(join(cwd, 'ackproof.yaml'), 'utf8'));
    expect(JSON.parse(readFileSync(join(cwd, schema), 'utf8')).properties).toHaveProperty('consumer');
  },
);

test('init leaves an existing file alone', async () => {
  const cwd = scratch();
  writeFileSync(join(cwd, 'ackproof.yaml'), 'mine');
  expect(await ackproof(['init'], { cwd })).toMatchObject({ exitCode: 2 });
  expect(readFileSync(join(cwd, 'ackproof.yaml'), 'utf8')).toBe('mine');
});

test.each([
  [['run', 'no-such.yaml'], /no-such.yaml: cannot be read: no such file/],
  [['run', '--jobs', '0'], /whole number/],
  [['run', '--shard', '4/3'], /I\/N/],
  [['run', '--runtime', 'docker'], /containers/],
  [['run', join(ROOT, 'scenarios/search'), '--tag', 'falback'], /Did you mean "fallback"/],
  [['explore', '--budget', '60'], /with its unit/],
  [['check', join(ROOT, 'package.json')], /history/],
])('%j exits with 2', async (args, message) => {
  const { exitCode, all } = await ackproof(args, { cwd: scratch() });
  expect({ exitCode, all }).toMatchObject({ exitCode: 2, all: expect.stringMatching(message) });
  expect(all).not.toMatch(/^\s+at /m);
});

test('doctor says which programs are missing, and how to get them', async () => {
  // An empty cache, and nothing on the PATH to fill it with.
  const env = { PATH: '', ACKPROOF_RUNTIME: 'native', ACKPROOF_CACHE: scratch() };
  const { exitCode, all } = await ackproof(['doctor'], { env, extendEnv: false });
  expect(all).toMatch(/rabbitmq [\d.]+ +MISSING: .*micromamba/);
  expect(exitCode).toBe(3);
  expect(await ackproof(['doctor'])).toMatchObject({ exitCode: 0, all: expect.not.stringContaining('MISSING') });
});
