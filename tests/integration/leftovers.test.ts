import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { makeTempFolder } from '../../harness/runtime/leftovers.ts';
import { docker } from '../support/docker.ts';
import { harnessModule, isAlive, nodeRunning, PATIENTLY } from '../support/processes.ts';

/** Has a bit of everything running, one server paused, and no handler for any signal. */
const HARNESS = `
  import { openRuntime } from ${harnessModule('runtime/choose.ts')};
  import { startTree } from ${harnessModule('runtime/process-tree.ts')};
  import { postgresService } from ${harnessModule('effects/postgres/service.ts')};
  import { toxiproxyService } from ${harnessModule('wire/toxiproxy-service.ts')};
  const runtime = await openRuntime({ runtime: 'auto' });
  const losesPower = !(await runtime.lacks('power-loss'));
  const { services } = await runtime.start([postgresService, { ...toxiproxyService(0), losesPower }]);
  await services[0].pause();
  const daemon = await new Promise((onOutput) => {
    const script = "require('child_process').spawn('sh', ['-c', 'echo $$; exec sleep 600'], { detached: true, stdio: 'inherit' })";
    startTree([process.execPath, '-e', script], { env: process.env, onOutput });
  });
  const ports = [services[0].address('sql').port, services[1].address('api').port];
  console.log(JSON.stringify({ kind: runtime.kind, losesPower, ports, daemon: Number(daemon) }));`;

const isOpen = (port: number): Promise<boolean> => {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect').then(
    () => (socket.destroy(), true),
    () => false,
  );
};

/** Gives a function that lists what the run which publishes this port has in the engine. */
function watchEngine(port: number): () => string[] {
  const [holder] = docker('ps', '--format', '{{.Label "ackproof.run"}} {{.Ports}}').filter((row) =>
    row.includes(`:${port}`),
  );
  expect(new Set(holder!.match(/[^ ]+(?=:\d+)/g))).toEqual(new Set(['127.0.0.1']));
  const filter = `--filter=label=ackproof.run=${holder!.split(' ')[0]}`;
  return () =>
    [
      ['ps', '-a'],
      ['volume', 'ls'],
      ['network', 'ls'],
    ].flatMap((list) => docker(...list, '-q', filter));
}

test.concurrent.for(['SIGKILL', 'SIGINT'] as const)(
  'nothing is left after %s',
  async (signal, { expect, onTestFinished }) => {
    const temp = makeTempFolder();
    chmodSync(temp.path, 0o755);
    const [node, ...args] = nodeRunning(HARNESS);
    const env = { ...process.env, TMPDIR: temp.path, TSX_DISABLE_CACHE: '1' };
    const harness = spawn(node, args, { env, detached: true, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => (harness.kill('SIGKILL'), temp.remove()));
    const { value } = await createInterface(harness.stdout)[Symbol.asyncIterator]().next();
    const made = JSON.parse(value) as { kind: string; losesPower: boolean; ports: number[]; daemon: number };

    const inEngine = made.kind === 'containers' ? watchEngine(made.ports[0]!) : () => [];
    const mounts = (): string[] => (existsSync('/proc/mounts') ? readFileSync('/proc/mounts', 'utf8').split('\n') : []);
    const remains = async (): Promise<Record<string, number>> => ({
      consumer: Number(isAlive(made.daemon)),
      servers: (await Promise.all(made.ports.map(isOpen))).filter(Boolean).length,
      inEngine: inEngine().length,
      mounts: mounts().filter((mount) => mount.includes(temp.path)).length,
      folders: readdirSync(temp.path).filter((name) => name.startsWith('ackproof-')).length,
    });
    const before = await remains();
    expect(before).toMatchObject({ consumer: 1, servers: 2, mounts: Number(made.losesPower) });
    expect(before.folders! + before.inEngine!).toBeGreaterThan(1);

    // To its whole group, as a terminal sends Ctrl-C.
    process.kill(-harness.pid!, signal);
    await expect.poll(remains, PATIENTLY).toEqual({ consumer: 0, servers: 0, inEngine: 0, mounts: 0, folders: 0 });
  },
);
