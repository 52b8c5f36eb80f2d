// However the built command ends, its processes and temporary folders go with it.
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { isAlive } from '../support/processes.ts';
import { ackproof, scenarioFile, scratch, worker } from '../support/run.ts';

const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g)?.map(Number) ?? [];

test.concurrent.for([
  ['a pass', 'inbox', undefined, 0],
  ['a failure', 'plain', undefined, 1],
  ['Ctrl-C', 'inbox', 'SIGINT', 3],
  ['SIGTERM', 'inbox', 'SIGTERM', 3],
  ['SIGKILL', 'inbox', 'SIGKILL', undefined],
])('nothing is left after %s', async ([, handler, signal, exitCode], { expect }) => {
  const [out, temp] = [scratch(), scratch()];
  chmodSync(temp, 0o755);
  const atAck = { before: 'ack', message: 1 };
  const faults = [
    { ...atAck, do: 'hold', for: signal ? '5m' : '5s' },
    { ...atAck, do: 'kill' },
  ];
  const file = scenarioFile({ consumer: worker(`--handler ${handler}`), faults });
  const running = ackproof(['run', file, '--out', out, '--runtime', 'native'], {
    env: { TMPDIR: temp },
    forceKillAfterDelay: false,
  });
  const history = () => readFileSync(join(out, 'histories', readdirSync(join(out, 'histories'))[0], '2.jsonl'), 'utf8');
  await expect.poll(history, { timeout: 120_000, interval: 20 }).toContain('"fired"');

  // Two Toxiproxies, NATS, PostgreSQL, the consumer, its sandbox's keeper and the reaper, with their own children.
  const pids = childrenOf(running.pid).flatMap((pid) => [pid, ...childrenOf(pid)]);
  expect(pids.length).toBeGreaterThan(7);
  expect(readdirSync(temp).length).toBeGreaterThan(3);
  if (signal) running.kill(signal);
  expect((await running).exitCode).toBe(exitCode);
  await expect.poll(() => [...pids.filter(isAlive), ...readdirSync(temp)], { timeout: 10_000 }).toEqual([]);
});
