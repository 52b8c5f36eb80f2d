import type { Redis } from 'ioredis';
import type { RunningService } from '../../runtime/runtime.ts';
import type { Address } from '../../runtime/service.ts';
import type { Broker, SessionContext } from '../broker.ts';
import type { Redial } from '../redial.ts';
import { clientOf } from './client.ts';
import { ListSession } from './list-session.ts';
import { redisService } from './service.ts';
import type { RedisSession } from './session.ts';
import type { ListSettings, Settings, StreamSettings } from './settings.ts';
import { StreamSession } from './stream-session.ts';

const ADMIN_TIMEOUT_MS = 30_000;

export const redisStream = brokerOf<StreamSettings>(StreamSession);
export const redisList = brokerOf<ListSettings>(ListSession);

type SessionClass<S extends Settings> = new (
  settings: S,
  context: SessionContext,
  admin: Redial<Redis>,
) => RedisSession<S>;

function url({ user = '', password = user }: Settings, [tap]: Address[]): string {
  const login = password && `${encodeURIComponent(user)}:${encodeURIComponent(password)}@`;
  return `redis://${login}${tap?.host}:${tap?.port}`;
}

function brokerOf<S extends Settings>(Session: SessionClass<S>): Broker<S> {
  return {
    serverSettings: ({ version, user, password, server }) => ({ version, user, password, server }),
    nodeCount: () => 1,
    services: (settings, { losesPower }) => [redisService(settings, losesPower)],
    portFor: () => 'client',
    url,
    waysIn(settings, nodes) {
      const server = url(
        settings,
        nodes.map((node) => node.address('client')),
      );
      const { kind, source } = settings;
      return [
        `Redis: redis-cli -u ${server} ${kind === 'redis-list' ? `LRANGE ${source} 0 -1` : `XINFO STREAM ${source} FULL`}`,
      ];
    },
    async connect(login, [node]) {
      const client = clientOf((node as RunningService).address('client'), login, ADMIN_TIMEOUT_MS);
      await client.get();
      return {
        async open(settings, context) {
          const session = new Session(settings, context, client);
          await session.open();
          return session;
        },
        async recovered() {
          // The old connection may not know yet that it is dead.
          await (await client.get()).ping().catch(() => client.get());
        },
        // It has a line for each database that has keys.
        isEmpty: async () => !(await (await client.get()).info('keyspace')).includes('keys='),
        close: async () => (await client.current())?.disconnect(),
      };
    },
  };
}
