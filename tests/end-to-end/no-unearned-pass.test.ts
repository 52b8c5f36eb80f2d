// Each way in which a run could pass for no reason ends as inconclusive, with the cause.
import { existsSync, readdirSync, readFileSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ackproof, readOut, run, scenarioFile, scratch, worker } from '../support/run.ts';

const setup = 'create table grants (payment_id text, points int); create table inbox (id text primary key)';
const query = (query) => ({ effects: [{ name: 'points', postgres: { setup, query } }] });

const MISTAKES = {
  'cannot start': [
    { consumer: { command: 'node no-such-file.js' } },
    /exited .* before it subscribed[^]*Cannot find module/,
  ],
  'never connects': [{ consumer: { command: 'sleep 60', startTimeout: '1s' } }, /did not connect to/],
  'reads another source': [
    { consumer: { command: 'BROKER_KIND=nats BROKER_SOURCE=other node worker.js', startTimeout: '5s' } },
    /did not subscribe|no delivery was seen/,
  ],
  'a wrong query': [query('select nothing as id from grants'), /"nothing" does not exist/],
  'a query without rows': [query('select payment_id as id from grants where false'), /did not appear/],
  'a query of the wrong column': [query('select points as id from grants'), /did not appear/],
  'a broken set-up': [
    { effects: [{ name: 'points', postgres: { setup: 'create tabel x', query: 'select' } }] },
    /SQL of setup failed/,
  ],
  'a fault that never fires': [{ faults: [{ before: 'http.request', message: 1, do: 'kill' }] }, /did not fire/],
  'a fault that cannot work': [{ faults: [{ before: 'ack', do: 'kill', aim: 'child' }] }, /has no child process/],
};

describe('a mistake in the scenario', () => {
  let ran;
  beforeAll(async () => {
    ran = await run({ faults: [], variants: Object.entries(MISTAKES).map(([name, [keys]]) => ({ name, ...keys })) });
  });

  test.each(Object.keys(MISTAKES))('%s', (name) => {
    expect(ran.scenario(name)).toMatchObject({
      verdict: 'inconclusive',
      reason: expect.stringMatching(MISTAKES[name][1]),
    });
    expect(ran.exitCode).toBe(3);
  });
});

test('an expected failure does not count unless every fault fired', async () => {
  const faults = [
    { before: 'ack', message: 1, do: 'kill' },
    { before: 'http.request', do: 'kill' },
  ];
  const { exitCode, result } = await run({ consumer: worker('--handler plain'), faults, expect: ['duplicate'] });
  expect(result.scenarios).toMatchObject([
    { verdict: 'fail', asExpected: false, reason: expect.stringContaining('did not fire') },
  ]);
  expect(exitCode).toBe(3);
});

test('a pass where a failure was expected exits with 1', async () => {
  const { exitCode, result } = await run({ faults: [{ before: 'ack', do: 'kill' }], expect: ['duplicate'] });
  expect(result.scenarios).toMatchObject([{ verdict: 'pass', asExpected: false }]);
  expect(exitCode).toBe(1);
});

/** The children of this run that are the named program. */
function serversOf(run, name) {
  const children = readFileSync(`/proc/${run.pid}/task/${run.pid}/children`, 'utf8').trim().split(' ');
  return children.filter(
    (pid) => existsSync(`/proc/${pid}`) && readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0')[0].includes(name),
  );
}

function startHeldRun(out, holdFor = '2s') {
  const file = scenarioFile({ faults: [{ before: 'db.commit', message: 1, do: 'hold', for: holdFor }] });
  const running = ackproof(['run', file, '--out', out, '--runtime', 'native']);
  const history = () => join(out, 'histories', readdirSync(join(out, 'histories'))[0], '2.jsonl');
  const held = expect
    .poll(() => readFileSync(history(), 'utf8'), { timeout: 120_000, interval: 20 })
    .toContain('"fired"');
  return { running, history, held };
}

test.each([
  ['toxiproxy', 'SIGKILL', /toxiproxy died/],
  ['postgres', 'SIGKILL', /postgres.* died/],
])('when %s gets %s in mid-trial, that trial is no pass, and is run again', async (program, signal, cause) => {
  const out = scratch();
  const { running, held } = startHeldRun(out);
  await held;
  const servers = serversOf(running, program);
  expect(servers).not.toEqual([]);
  for (const pid of servers) process.kill(Number(pid), signal);
  await running;
  const [, spoiled, again] = readOut(out).result.scenarios[0].trialResults;
  expect(spoiled).toMatchObject({
    verdict: 'inconclusive',
    superseded: 'spoiled',
    doubts: expect.arrayContaining([expect.stringMatching(cause)]),
  });
  expect(again.verdict).toBe('pass');
});

test('an interrupted run keeps its results, says that it is partial, and is no pass', async () => {
  const out = scratch();
  writeFileSync(join(out, 'notes.txt'), 'mine');
  const { running, held } = startHeldRun(out, '60s');
  await held;
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 3 });
  const { result } = readOut(out);
  expect(result).toMatchObject({
    partial: true,
    scenarios: [{ verdict: 'inconclusive', trialResults: [{ verdict: 'pass' }, { verdict: 'inconclusive' }] }],
  });
  expect(readFileSync(join(out, 'notes.txt'), 'utf8')).toBe('mine');
});

test('a history that is cut short, or cannot be written, is no pass', async () => {
  const file = scenarioFile({ faults: [] });
  const { out, result } = await run([file]);
  const history = join(out, result.scenarios[0].trialResults[1].history);
  const whole = readFileSync(history, 'utf8');
  writeFileSync(history, whole.slice(0, -20));
  expect(await ackproof(['check', history])).toMatchObject({ exitCode: 3, all: expect.stringContaining('cut short') });

  // Every write to this device fails as on a full disk.
  unlinkSync(history);
  symlinkSync('/dev/full', history);
  expect(await ackproof(['run', file, '--out', out])).toMatchObject({
    exitCode: 3,
    all: expect.stringContaining('no space left'),
  });
});
