// Each way in which a run could pass for no reason ends as inconclusive, with the cause.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ackproof, readOut, ROOT, run, scenarioFile, scratch, worker } from '../support/run.ts';

const setup = 'create table grants (payment_id text, points int); create table inbox (id text primary key)';
const query = (query) => ({ effects: [{ name: 'points', postgres: { setup, query } }] });

/** The reference consumer, with one server's own port in place of its tap's. */
const around = (server) => ({
  consumer: {
    command: `node ${join(ROOT, 'tests/fixtures/around-the-tap.js')} ${server} --handler inbox`,
    prepare: `node -e "import('./database.js').then(({ pool }) => pool.query('select').then(() => pool.end()))"`,
    allow: ['127.0.0.1'],
    startTimeout: '10s',
  },
});

const MISTAKES = {
  'goes straight to the broker': [around('broker'), /did not subscribe|no tap saw delivered/],
  'goes straight to the database': [around('database'), /no step of the message was sent to \$\{postgres.url\}/],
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
  'a fault on a link that nobody uses meanwhile': [
    { messages: { count: 1 }, faults: [{ after: 'ack', do: 'latency', link: 'postgres', for: '100ms' }] },
    /met no data on the postgres link/,
  ],
  'a fault in a direction in which nothing goes': [
    {
      broker: { kind: 'rabbitmq' },
      messages: { count: 1 },
      faults: [{ before: 'ack', do: 'reset', direction: 'down', for: '100ms' }],
    },
    /met no data on the broker link/,
  ],
  'a stall of a message that is done with': [
    {
      broker: { kind: 'rabbitmq' },
      // A slow handler is given longer to finish, so the first consumer is still there for the second stall.
      consumer: worker('--handler inbox --work 1000'),
      messages: { count: 1 },
      faults: [
        { before: 'db.statement', match: 'insert into inbox', do: 'stall' },
        { before: 'db.statement', match: 'commit', nth: 2, do: 'stall' },
      ],
    },
    // And nothing else: a search goes on after such a trial, where one that is broken off would leave it in doubt.
    /^[^\n]*gave the message to no other consumer$/,
  ],
  'a fault that cannot work': [{ faults: [{ before: 'ack', do: 'kill', aim: 'child' }] }, /has no child process/],
};

describe('a mistake in the scenario', () => {
  let ran;
  beforeAll(async () => {
    ran = await run({ faults: [], variants: Object.entries(MISTAKES).map(([name, [keys]]) => ({ name, ...keys })) }, [
      '--runtime',
      'native',
    ]);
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

/** The children of this run whose command line matches. */
function childrenNamed({ pid }, pattern) {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim().split(' ').map(Number);
  return children.filter(
    (child) => existsSync(`/proc/${child}`) && pattern.test(readFileSync(`/proc/${child}/cmdline`, 'utf8')),
  );
}

/** `held` resolves once the history of the trial after the control has a fault. */
function startRun(out, keys, expect) {
  const running = ackproof(['run', scenarioFile(keys), '--out', out, '--runtime', 'native']);
  const history = () => join(out, 'histories', readdirSync(join(out, 'histories'))[0], '2.jsonl');
  const held = expect
    .poll(() => readFileSync(history(), 'utf8'), { timeout: 120_000, interval: 20 })
    .toContain('"fired"');
  return { running, held };
}

const atCommit = { before: 'db.commit', message: 1 };

test.concurrent.for([
  ['toxiproxy', 'SIGKILL', /toxiproxy died/],
  ['postgres', 'SIGKILL', /postgres.* died/],
  ['toxiproxy', 'SIGSTOP', /toxiproxy hung/],
  ['postgres', 'SIGSTOP', /postgres hung/],
])(
  'when %s gets %s in mid-trial, that trial is no pass, and is run again',
  async ([program, signal, cause], { expect }) => {
    const out = scratch();
    // After the kill, the consumer needs a new connection to each.
    const faults = [
      { ...atCommit, do: 'hold', for: '2s' },
      { ...atCommit, do: 'kill' },
    ];
    const { running, held } = startRun(out, { faults }, expect);
    await held;
    const servers = childrenNamed(running, new RegExp(`^[^\\0]*${program}`));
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
  },
);

test.concurrent('a hang that leaves an acknowledged message without its effect is not a loss', async ({ expect }) => {
  const out = scratch();
  const consumer = worker('--handler inbox --ack before');
  const faults = [{ after: 'deliver', message: 1, do: 'hold', for: '2s' }];
  const { running, held } = startRun(out, { consumer, faults, messages: { count: 1 } }, expect);
  await held;
  // Only the postmaster, so the harness's own older sessions still answer, and the consumer's first does not.
  for (const pid of childrenNamed(running, /^[^\0]*postgres/)) process.kill(pid, 'SIGSTOP');
  expect(await running).toMatchObject({ exitCode: 0 });
  expect(readOut(out).result.scenarios[0].trialResults[1]).toMatchObject({ superseded: 'spoiled', anomalies: [] });
});

test.concurrent(
  'a machine that stands still for longer than the deadline makes no consumer stuck',
  async ({ expect }) => {
    const consumer = { command: `exec node ${join(ROOT, 'tests/fixtures/stands-still.js')} --handler inbox` };
    const { result } = await run({ broker: { kind: 'redis-list' }, consumer, messages: { count: 1 }, faults: [] });
    expect(result.scenarios).toMatchObject([{ verdict: 'pass', trials: 2 }]);
    expect(result.scenarios[0].trialResults[1].durationMs).toBeGreaterThan(13_000);
  },
);

test('an interrupted run keeps its results, says that it is partial, and is no pass', async () => {
  const out = scratch();
  writeFileSync(join(out, 'notes.txt'), 'mine');
  const { running, held } = startRun(out, { faults: [{ ...atCommit, do: 'hold', for: '60s' }] }, expect);
  await held;
  // Under `npm start`, one Ctrl-C comes from the terminal and again from npm.
  running.kill('SIGINT');
  await once(running.stderr, 'data');
  running.kill('SIGINT');
  expect(await running).toMatchObject({ exitCode: 3 });
  const { result } = readOut(out);
  expect(result).toMatchObject({
    partial: true,
    scenarios: [{ verdict: 'inconclusive', trialResults: [{ verdict: 'pass' }, { verdict: 'inconclusive' }] }],
  });
  expect(readFileSync(join(out, 'notes.txt'), 'utf8')).toBe('mine');
});

test('a history that is cut short, or a file that cannot be written, is no pass', async () => {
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

  unlinkSync(history);
  unlinkSync(join(out, 'result.json'));
  symlinkSync('/dev/full', join(out, 'result.json'));
  expect(await ackproof(['run', file, '--out', out])).toMatchObject({
    exitCode: 3,
    all: expect.stringContaining('no space left'),
  });
});
