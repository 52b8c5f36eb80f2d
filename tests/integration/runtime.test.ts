import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { Redis } from 'ioredis';
import pg from 'pg';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { program } from '../../harness/brokers/redis/program.ts';
import { postgresService, SUPERUSER } from '../../harness/effects/postgres/service.ts';
import { openRuntime } from '../../harness/runtime/choose.ts';
import type { RunningService, Runtime } from '../../harness/runtime/runtime.ts';
import type { Address, Service } from '../../harness/runtime/service.ts';
import { toxiproxyService } from '../../harness/wire/toxiproxy-service.ts';

let runtime: Runtime;
beforeAll(async () => void (runtime = await openRuntime({ runtime: 'auto' })));
afterAll(() => runtime.dispose());

function redis(name: string, config: string, more: Partial<Service> = {}): Service {
  return {
    name,
    program: program(),
    ports: ['client'],
    published: ['client'],
    ready: /Ready to accept connections/,
    plan: (place) => ({
      files: { 'redis.conf': `bind ${place.bindHost}\nport ${place.port('client')}\nprotected-mode no\n${config}` },
      command: [place.path('redis-server'), `${place.configDir}/redis.conf`],
    }),
    ...more,
  };
}

async function ask(address: Address, command: string, ...args: string[]): Promise<unknown> {
  const client = new Redis({ ...address, retryStrategy: () => null }).on('error', () => {});
  return client.call(command, ...args).finally(() => client.disconnect());
}

async function start<T extends Service[]>(...services: T): Promise<{ [K in keyof T]: RunningService }> {
  return (await runtime.start(services)).services as { [K in keyof T]: RunningService };
}

async function addRoute(toxiproxy: RunningService, route: string, upstream: Address): Promise<Address> {
  const listen = `${toxiproxy.place.bindHost}:${toxiproxy.place.port(route)}`;
  const response = await fetch(`http://127.0.0.1:${toxiproxy.address('api').port}/proxies`, {
    method: 'POST',
    body: JSON.stringify({ name: route, listen, upstream: `${upstream.host}:${upstream.port}` }),
  });
  expect(response.status).toBe(201);
  return toxiproxy.address(route);
}

test('services reach each other and the harness, and keep their data and ports over restarts', async () => {
  const [server, toxiproxy] = await start(redis('store', 'save 3600 1'), {
    ...toxiproxyService(2),
    reachesHarness: true,
  });
  const proxied = await addRoute(toxiproxy, 'route0', toxiproxy.place.addressOf('store', 'client'));

  await ask(proxied, 'set', 'key', 'saved on the way down');
  await server.stop('graceful');
  await expect(ask(proxied, 'ping')).rejects.toThrow();
  await server.start();
  await ask(proxied, 'set', 'key', 'never saved');
  await server.pause();
  await server.stop('kill');
  await server.start();
  expect(await ask(proxied, 'get', 'key')).toBe('saved on the way down');
  expect(server.died).toBeUndefined();

  const host = await runtime.harnessHost();
  const own = createServer((socket) => socket.end('from the harness')).listen(0, '127.0.0.1');
  await once(own, 'listening');
  const route = await addRoute(toxiproxy, 'route1', { host, port: (own.address() as AddressInfo).port });
  expect((await connect(route).toArray()).join('')).toBe('from the harness');
  own.close();
});

test('a service can be paused and given commands, and its death is noticed', async () => {
  const [server, witness] = await start(redis('server', ''), redis('witness', ''));
  const cli = (...args: string[]): Promise<string> =>
    server.exec([server.place.path('redis-cli'), '-e', '-p', String(server.place.port('client')), ...args]);
  expect(await cli('echo', 'two words')).toBe('two words');
  await expect(cli('nonsense')).rejects.toThrow(/redis-cli failed \(code 1\):\n.*unknown command/);

  await server.pause();
  let answered = false;
  const answer = ask(server.address('client'), 'ping').finally(() => (answered = true));
  for (let round = 0; round < 20; round++) await ask(witness.address('client'), 'ping');
  expect(answered).toBe(false);
  await server.resume();
  expect(await answer).toBe('PONG');

  await ask(server.address('client'), 'shutdown').catch(() => {});
  await expect.poll(() => server.died, { timeout: 30_000 }).toMatch(/server ended by itself \(code 0\):[^]*bye bye/);
  await server.start();
  expect(server.died).toBeUndefined();
});

test('a service that cannot start gives its own output, and does not wait for the rest of its group', async () => {
  const neverReady = redis('waiting', '', { ready: /never printed/ });
  await expect(start(neverReady, redis('broken', 'no-such-setting 1'))).rejects.toThrow(
    /broken ended before it was ready \(code 1\):[^]*no-such-setting/,
  );
});

test('PostgreSQL starts empty each time, and is gone with its group', async () => {
  for (let round = 0; round < 2; round++) {
    const group = await runtime.start([postgresService]);
    const settings = { ...group.services[0]!.address('sql'), ...SUPERUSER, database: 'postgres' };
    const client = new pg.Client(settings);
    await client.connect();
    await client.query('create table once (id int)');
    expect((await client.query("select upper('é') as letter")).rows).toEqual([{ letter: 'É' }]);
    await client.end();
    await group.dispose();
    await expect(new pg.Client(settings).connect()).rejects.toThrow(/ECONNREFUSED/);
  }
});

test('power loss takes what was not synced, which SIGKILL does not', async () => {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) {
    return expect(await runtime.lacks('power-loss')).toMatch(/root/);
  }
  expect(await runtime.lacks('power-loss')).toBeUndefined();
  const store = (sync: string): Service => redis(sync, `appendonly yes\nappendfsync ${sync}`, { losesPower: true });
  const survivors = async (server: RunningService, mode: 'kill' | 'power-loss'): Promise<unknown> => {
    await ask(server.address('client'), 'set', 'count', '0');
    await server.syncDisk();
    for (let write = 0; write < 5; write++) await ask(server.address('client'), 'incr', 'count');
    await server.stop(mode);
    await server.start();
    return ask(server.address('client'), 'get', 'count');
  };
  const [careless, careful] = await start(store('no'), store('always'));
  expect(await survivors(careless, 'kill')).toBe('5');
  expect(await survivors(careless, 'power-loss')).toBe('0');
  expect(await survivors(careful, 'power-loss')).toBe('5');
});

test('a memory limit holds in a container, and is refused elsewhere', async () => {
  const limited = redis('limited', '', { memoryLimit: 64 * 2 ** 20 });
  if (runtime.kind === 'native') {
    expect(await runtime.lacks('memory-limit')).toMatch(/containers/);
    return expect(start(limited)).rejects.toThrow(/containers/);
  }
  expect(await runtime.lacks('memory-limit')).toBeUndefined();
  const [server] = await start(limited);
  await expect(ask(server.address('client'), 'setrange', 'big', String(400 * 2 ** 20), 'x')).rejects.toThrow();
  await expect.poll(() => server.died, { timeout: 30_000 }).toMatch(/code 137/);
});
