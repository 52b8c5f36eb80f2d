import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { openRuntime } from '../../harness/runtime/choose.ts';
import { makeTempFolder } from '../../harness/runtime/leftovers.ts';
import { docker } from '../support/docker.ts';
import { harnessModule, nodeRunning } from '../support/processes.ts';
import { scenarioFile } from '../support/run.ts';

const runtime = await openRuntime({ runtime: 'auto' });
await runtime.dispose();

/** A process that has ended meanwhile shows nothing. */
function aboutProcess(pid: string): string {
  try {
    const files = ['environ', 'cgroup'].map((name) => readFileSync(`/proc/${pid}/${name}`, 'latin1'));
    return [readlinkSync(`/proc/${pid}/cwd`), ...files].join();
  } catch {
    return '';
  }
}

/** The TCP and UDP listeners in this network namespace, of the run with that temporary folder and of any run's containers. */
function listenersOf(folder: string): { host: string; port: string; program: string }[] {
  const containers =
    runtime.kind === 'native' ? [] : docker('ps', '--filter=label=ackproof.run', '--format={{.ID}} {{.Ports}}');
  const marks = [folder, ...containers.map((row) => row.split(' ')[0]!)];
  const published = [...containers.join().matchAll(/:(\d+)(?:-(\d+))?->/g)];
  const table = execFileSync('ss', ['--listening', '--tcp', '--udp', '--numeric', '--processes'], { encoding: 'utf8' });
  return [...table.matchAll(/ (\S+):(\d+) .*users:\(\("(.+?)",pid=(\d+)/g)].flatMap(([, host, port, program, pid]) => {
    const about = aboutProcess(pid!);
    const isPublished = published.some(([, first, last = first]) => +port! >= +first! && +port! <= +last!);
    return isPublished || marks.some((mark) => about.includes(mark))
      ? { host: host!, port: port!, program: program! }
      : [];
  });
}

test.runIf(process.platform === 'linux').each([
  ['rabbitmq', ['beam.smp', 'epmd']],
  ['jetstream', ['nats-server']],
  ['kafka', ['java']],
  ['redis-stream', ['redis-server']],
])('in the middle of a trial on %s, everything listens on loopback', async (kind, servers) => {
  const { path: folder, remove } = makeTempFolder();
  chmodSync(folder, 0o755);
  const scenario = {
    broker: { kind },
    messages: { count: 1 },
    consumer: {
      command: 'node held-worker.js',
      cwd: join(import.meta.dirname, '../fixtures'),
      env: { HTTP_URL: '${http.url}', SMTP_URL: '${smtp.url}', GATE: folder },
    },
    effects: [
      {
        name: 'points',
        postgres: { setup: 'create table inbox (id text primary key)', query: 'select id from inbox' },
      },
      { name: 'charge', http: {} },
      { name: 'receipt', email: {} },
    ],
    faults: [],
    patience: '1m',
  };
  const [node, ...args] = nodeRunning(`import { run } from ${harnessModule('index.ts')};
    const { scenarios: [{ verdict, reason }] } = await run(process.argv[1], { out: process.argv[2] });
    console.log(reason ?? verdict);`);
  const harness = execa(node, [...args, scenarioFile(scenario), join(folder, 'out')], {
    env: { TMPDIR: folder },
    reject: false,
    all: true,
  });
  onTestFinished(() => (harness.kill(), remove()));

  while (harness.exitCode === null && !existsSync(join(folder, 'held'))) await sleep(20);
  const listeners = listenersOf(folder);
  writeFileSync(join(folder, 'go'), '');
  expect((await harness).all).toBe('pass');

  expect(listeners.filter(({ host }) => !['127.0.0.1', '[::ffff:127.0.0.1]', '[::1]'].includes(host))).toEqual([]);
  const programs = runtime.kind === 'native' ? ['server', 'postgres', ...servers] : ['docker-proxy', 'toxiproxy'];
  expect(listeners.map(({ program }) => program)).toEqual(expect.arrayContaining(['node', ...programs]));
});
