// Runs services as child processes on loopback, each with a private folder.
import { randomUUID } from 'node:crypto';
import { chown, mkdir, readdir, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { settleAll, type Cleanup } from '../cleanup.ts';
import { lacksDisk, makeDisk } from '../disk.ts';
import { send } from '../family.js';
import { Groups } from '../groups.ts';
import { makeTempFolder } from '../leftovers.ts';
import { pathOf, reservePortTable, type PortTable } from '../place.ts';
import { runToEnd, startTree, type ProcessTree } from '../process-tree.ts';
import type { Runtime, RuntimeOptions } from '../runtime.ts';
import type { Place, Program, Service } from '../service.ts';
import type { Host, Launch } from '../supervised.ts';
import { openToAll } from './cache.ts';
import { format } from './format.ts';
import { install, runsAsNobody } from './install.ts';

const LOOPBACK = '127.0.0.1';
const NOBODY = { uid: 65534, gid: 65534 };
const NO_MEMORY_LIMIT = 'a memory limit needs the containers runtime';

export function nativeRuntime({ onProgress }: RuntimeOptions): Runtime {
  const installs = new Map<string, Promise<string>>();
  const installOnce = (program: Program): Promise<string> => {
    const key = JSON.stringify(program.recipe);
    const folder = installs.get(key) ?? install(program, onProgress);
    installs.set(key, folder);
    return folder;
  };
  const groups = new Groups(async (services, shared) => {
    // All first, so that no server runs into its time limit while it waits for another's install.
    await settleAll(services.map(({ program }) => installOnce(program)));
    const ports = await reservePortTable(services, shared);
    const secret = randomUUID();
    return async (service, own) => setUp(service, await installOnce(service.program), { ports, secret }, own);
  });
  let noDisk: Promise<string | undefined> | undefined;
  return {
    kind: 'native',
    start: (services) => groups.start(services),
    harnessHost: () => Promise.resolve(LOOPBACK),
    lacks: (ability) => (ability === 'power-loss' ? (noDisk ??= lacksDisk()) : Promise.resolve(NO_MEMORY_LIMIT)),
    dispose: () => groups.dispose(),
  };
}

async function setUp(
  service: Service,
  installFolder: string,
  { ports, secret }: { ports: PortTable; secret: string },
  cleanup: Cleanup,
): Promise<Host> {
  if (service.memoryLimit) throw new Error(`Cannot start ${service.name}: ${NO_MEMORY_LIMIT}`);
  const user = runsAsNobody(service.program) ? NOBODY : undefined;
  const home = makeTempFolder(user && !openToAll(tmpdir()) ? '/tmp' : tmpdir());
  cleanup.defer(() => home.remove());
  const disk = service.losesPower ? await makeDisk(cleanup) : undefined;
  const place: Place = {
    path: (name) => join(installFolder, pathOf(service.program, name).native),
    dataDir: disk?.path ?? join(home.path, 'data'),
    configDir: join(home.path, 'config'),
    secret,
    bindHost: LOOPBACK,
    port: (name) => ports(service.name, name),
    addressOf: (other, port) => ({ host: LOOPBACK, port: ports(other, port) }),
  };
  const plan = service.plan(place);
  await writeFiles(place.configDir, plan.files);
  await mkdir(place.dataDir, { recursive: true });
  if (user) {
    const paths = ['.', ...(await readdir(home.path, { recursive: true }))];
    await Promise.all(paths.map((path) => chown(join(home.path, path), user.uid, user.gid)));
  }

  // None of the user's own settings for these servers (PGPORT, RABBITMQ_NODENAME) may reach them.
  const PATH = [join(installFolder, 'bin'), process.env.PATH].join(delimiter);
  const env = { PATH, HOME: home.path, TMPDIR: home.path, LANG: 'C.UTF-8', ...plan.env };
  const options = { cwd: place.dataDir, env, ...user };
  await format(service, plan, place, options);
  return {
    place,
    disk,
    exec: (command) => runToEnd(command, options),
    launch(onOutput) {
      const tree = startTree(plan.command, { ...options, quitSignal: service.quitSignal, onOutput });
      return Promise.resolve(launchOf(tree));
    },
  };
}

function launchOf(tree: ProcessTree): Launch {
  const sendAll = async (signal: NodeJS.Signals): Promise<void> => void (await tree.signal(signal));
  return {
    // As in a container, the rest goes with the first process.
    ended: tree.exited.then((how) => tree.kill().then(() => how)),
    signal: (signal) => Promise.resolve(void (tree.pids().includes(tree.pid) && send(tree.pid, signal))),
    kill: () => tree.kill(),
    pause: () => sendAll('SIGSTOP'),
    resume: () => sendAll('SIGCONT'),
    dispose: () => tree.dispose(),
  };
}

async function writeFiles(folder: string, files: Record<string, string> = {}): Promise<void> {
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), text);
  }
}
