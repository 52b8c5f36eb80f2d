import { execFile, spawn } from 'node:child_process';
import dns from 'node:dns';
import { once } from 'node:events';
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer, type AddressInfo, type ListenOptions, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Sandbox } from '../../harness/runtime/network.ts';
import { openSandbox } from '../../harness/runtime/sandbox/open.ts';
import { socketsByLsof, socketsByProc } from '../../harness/runtime/sandbox/process-sockets.ts';
import { WatchedSandbox } from '../../harness/runtime/sandbox/watched.ts';

const patiently = { timeout: 30_000 };
const prelude = `
  const net = require('net');
  const get = (...to) => new Promise((done) => net.connect(...to).on('data', (d) => done('' + d)).on('error', (e) => done(e.code)).on('close', () => done('closed')));
  const serve = (port, host) => new Promise((done) => { const s = net.createServer((c) => c.end('own')).listen(port, host, () => done(s.address().port)); });
`;
const program = (script: string) =>
  `${prelude} (async () => { ${script} })().then((value) => { console.log(JSON.stringify(value ?? null)); process.exit(); })`;
const forever = 'await new Promise(() => setInterval(() => {}, 1000))';

function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'sandbox-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** One of "the user's real systems". */
async function realServer(where: ListenOptions = { host: '127.0.0.1', port: 0 }) {
  const server = createServer((socket) => {
    real.connections++;
    socket.on('error', () => {}).end('real');
  });
  await once(server.listen(where), 'listening');
  onTestFinished(() => void server.close());
  const real = { server, port: portOf(server), connections: 0 };
  return real;
}

const portOf = (server: Server) => (server.address() as AddressInfo).port;

async function tapIn(sandbox: Sandbox) {
  const tap = (await sandbox.listen(0)).on('connection', (socket) => socket.on('error', () => {}).end('tap'));
  onTestFinished(() => void tap.close());
  return portOf(tap);
}

async function guard(sandbox: Sandbox, allow: string[] = []) {
  const strays: string[] = [];
  const pids: number[] = [];
  const release = await sandbox.guard({ allow, pids: () => pids, onStray: (stray) => strays.push(stray) });
  onTestFinished(release);
  const start = (script: string, cwd?: string) => {
    const [executable, ...args] = sandbox.enter([process.execPath, '-e', program(script)]);
    const child = spawn(executable, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void child.kill('SIGKILL'));
    pids.push(child.pid!);
    return child;
  };
  const run = async (script: string, cwd?: string) => JSON.parse(await firstLine(start(script, cwd).stdout));
  return { strays, pids, release, start, run };
}

async function firstLine(stream: NodeJS.ReadableStream) {
  for await (const line of createInterface(stream)) return line;
  throw new Error('It ended without a word');
}

/** Shown before any test names an address that is not its own. */
async function openClosedSandbox() {
  const sandbox = await openSandbox();
  expect(sandbox.whyNotIsolated).toBeUndefined();
  const [executable, ...args] = sandbox.enter([process.execPath, '-p', 'Object.keys(os.networkInterfaces()).join()']);
  expect((await promisify(execFile)(executable, args)).stdout).toBe('lo\n');
  return sandbox;
}

describe.runIf(process.platform === 'linux')('in a network namespace', () => {
  let sandbox: Sandbox;
  beforeAll(async () => void (sandbox = await openClosedSandbox()));
  afterAll(() => sandbox.dispose());

  test('the consumer is the process that was started, in its folder, and reaches its taps and itself', async () => {
    const tap = await tapIn(sandbox);
    const folder = join(tempFolder(), `it's a "$folder"`);
    mkdirSync(folder);
    const { run, pids, release, strays } = await guard(sandbox);
    const seen = await run(
      `await serve(8080); await serve(8081, '127.0.0.1');
       return [process.pid, process.cwd(), await get(${tap}, 'localhost'), await get(8080), await get(8081, require('os').hostname())]`,
      folder,
    );
    await release();
    expect(seen).toEqual([pids[0], folder, 'tap', 'own', 'own']);
    expect(strays).toEqual([]);
  });

  test('two sandboxes can each bind port 8080', async () => {
    const other = await openClosedSandbox();
    onTestFinished(() => other.dispose());
    await firstLine((await guard(other)).start(`console.log(await serve(8080)); ${forever}`).stdout);
    expect(await (await guard(sandbox)).run('return serve(8080)')).toBe(8080);
  });

  test('a port can be listened on again, but not twice at once', async () => {
    const first = await sandbox.listen(20_001);
    await expect(sandbox.listen(20_001)).rejects.toMatchObject({ code: 'EADDRINUSE' });
    first.close();
    (await sandbox.listen(20_001)).close();
  });

  test('strays are prevented, and named as they were written', async () => {
    const real = await realServer();
    const { start, strays } = await guard(sandbox);
    start(`await serve(8080, '0.0.0.0');
      get(${real.port}, 'localhost'); get(5432, 'DB.prod.example.com'); get(8080, '192.0.2.1'); get(443, '2001:db8::1');
      get(${real.port}, '::1'); ${forever}`);
    await expect
      .poll(() => strays.toSorted(), patiently)
      .toEqual([
        `127.0.0.1:${real.port}`,
        '192.0.2.1:8080',
        '[2001:db8::1]:443',
        `[::1]:${real.port}`,
        'db.prod.example.com:5432',
      ]);
    expect(real.connections).toBe(0);
  });

  test('a stray is not missed when the consumer exits at once, nor held against the next one', async () => {
    const first = await guard(sandbox);
    await first.run(`const { address } = await require('dns').promises.lookup('db.example.com');
      net.connect(5432, address); await new Promise(setImmediate)`);
    await first.release();
    expect(first.strays).toEqual([expect.stringContaining('db.example.com')]);

    const next = await guard(sandbox);
    await next.run(`await require('dns').promises.lookup('only.looked.up.example.com')`);
    await next.release();
    expect(next.strays).toEqual([]);
  });

  test('waiting for a port that it is about to listen on is no stray', async () => {
    const { run, release, strays } = await guard(sandbox);
    expect(await run(`setTimeout(serve, 300, 8082); return get(8082, '127.0.0.1')`)).toBe('own');
    await release();
    expect(strays).toEqual([]);
  });

  test('what is allowed is reached, by name, by address and on any port, and only under those rules', async () => {
    const [local, named, anyPort] = [
      await realServer(),
      await realServer(),
      await realServer({ host: '127.0.0.9', port: 0 }),
    ];
    const lookup = dns.lookup;
    const spy = vi
      .spyOn(dns, 'lookup')
      .mockImplementation(((host: string, ...rest: [never]) =>
        lookup(host === 'flags.example.com' ? '127.0.0.1' : host, ...rest)) as never);
    onTestFinished(() => spy.mockRestore());

    const allowing = await guard(sandbox, [`localhost:${local.port}`, `flags.example.com:${named.port}`, '127.0.0.9']);
    const replies = await allowing.run(
      `return Promise.all([get(${local.port}, '127.0.0.1'), get(${named.port}, 'flags.example.com'), get(${anyPort.port}, '127.0.0.9')])`,
    );
    await allowing.release();
    expect([replies, allowing.strays]).toEqual([['real', 'real', 'real'], []]);

    const strict = await guard(sandbox);
    strict.start(`await get(${named.port}, 'flags.example.com')`);
    await expect.poll(() => strict.strays, patiently).toEqual([`flags.example.com:${named.port}`]);
    expect(named.connections).toBe(1);
  });

  test("a database's Unix socket is hidden and named, also after its server restarts, unless it is allowed", async () => {
    const path = join(tempFolder(), '.s.PGSQL.5432');
    const script = `return get(${JSON.stringify(path)})`;
    for (const restarts of [true, false]) {
      const real = await realServer({ path });
      const { run, release, strays } = await guard(sandbox);
      expect(await run(script)).toBe('closed');
      await release();
      expect([strays, real.connections]).toEqual([[path], 0]);
      if (restarts) await once(real.server.close(), 'close');
    }
    const { run, strays } = await guard(sandbox, [path]);
    expect([await run(script), strays]).toEqual(['real', []]);
  });
});

describe.runIf(process.platform === 'linux')('in a harness of its own', () => {
  /** Runs from a copy, since another user may not be able to read the checkout. */
  async function drive(uid: number, script: string, env: NodeJS.ProcessEnv = {}) {
    const folder = tempFolder();
    const temp = join(folder, 'temp');
    mkdirSync(temp);
    for (const path of [folder, temp]) chmodSync(path, 0o777);
    cpSync('harness/runtime/sandbox', join(folder, 'sandbox'), { recursive: true });
    cpSync('package.json', join(folder, 'package.json'));
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'));
    const driver = [resolve('tests/support/sandbox-driver.js'), join(folder, 'sandbox/open.ts'), `${uid}`];
    const harness = spawn(process.execPath, ['--import=tsx', ...driver, program(script)], {
      cwd: folder,
      env: { ...process.env, TMPDIR: temp, ...env },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void harness.kill('SIGKILL'));
    return { harness, folder, temp, ...JSON.parse(await firstLine(harness.stdout)) };
  }

  function commandLineOf(pid: string) {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  }

  test('an ordinary user is isolated too, keeps their ids, gains no rights, and SIGKILL leaves nothing', async () => {
    const uid = process.getuid!() || 65_534;
    const real = await realServer();
    const path = join(tempFolder(), 'mysql.sock');
    chmodSync(join(path, '..'), 0o755);
    const realByPath = await realServer({ path, writableAll: true });
    const { harness, folder, temp, why, strays, stdout } = await drive(
      uid,
      `if (Object.keys(require('os').networkInterfaces()).join() !== 'lo') return 'not closed';
       get(${real.port}, 'real.example.com'); await get(${JSON.stringify(path)});
       const rights = /CapEff:\\s*(\\w+)/.exec(require('fs').readFileSync('/proc/self/status'))[1];
       for await (const told of process.stdin) if (told.includes('real.example.com')) break;
       return [process.getuid(), Number(rights), process.cwd(), await get(process.argv[1], '127.0.0.1')]`,
    );
    expect(why).toBeUndefined();
    expect(JSON.parse(stdout)).toEqual([uid, 0, folder, 'tap']);
    expect(strays.toSorted()).toEqual([path, `real.example.com:${real.port}`]);
    expect(realByPath.connections).toBe(0);

    const keepers = () => readdirSync('/proc').filter((pid) => commandLineOf(pid).includes(`${folder}/sandbox/keeper`));
    expect(keepers()).toHaveLength(1);
    harness.kill('SIGKILL');
    await expect.poll(keepers, patiently).toEqual([]);
    expect(readdirSync(temp).filter((name) => name.startsWith('ackproof'))).toEqual([]);
  });

  test('without unshare it is not isolated, says why, and still works', async () => {
    const result = await drive(process.getuid!(), `return get(process.argv[1], '127.0.0.1')`, { PATH: tempFolder() });
    expect(result).toMatchObject({ isolated: false, why: expect.stringContaining('unshare'), stdout: '"tap"\n' });
  });
});

describe('without namespaces', () => {
  const hold = (...ports: (number | string)[]) => `
    const own = await new Promise((done) => { const s = net.createServer().listen(0, '127.0.0.1', () => done(s.address().port)); });
    await Promise.all([${ports.join()}].map((port) => new Promise((done) => net.connect({ port, host: '127.0.0.1', allowHalfOpen: true }, done))));
    console.log(own); ${forever}`;

  test('an open connection is named, unless it is to a tap, to itself or allowed', async () => {
    const sandbox = new WatchedSandbox('a test');
    const [tap, real, allowed] = [await tapIn(sandbox), await realServer(), await realServer()];
    const { start, strays, release } = await guard(sandbox, [`localhost:${allowed.port}`]);
    await firstLine(start(hold(tap, real.port, allowed.port, 'own')).stdout);
    await expect.poll(() => strays, patiently).not.toEqual([]);
    await release();
    expect(strays).toEqual([`127.0.0.1:${real.port}`]);
  });

  test.for(process.platform === 'linux' ? [socketsByProc, socketsByLsof] : [socketsByLsof])(
    "%o finds a process's sockets",
    async (socketsOf) => {
      const real = await realServer();
      const child = (await guard(new WatchedSandbox('a test'))).start(hold(real.port));
      const own = Number(await firstLine(child.stdout));
      expect(await socketsOf([child.pid!])).toEqual([
        expect.objectContaining({ state: 'listening', localPort: own }),
        expect.objectContaining({ state: 'connected', remote: { host: '127.0.0.1', port: real.port } }),
      ]);
    },
  );
});
