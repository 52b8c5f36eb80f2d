import { Redis } from 'ioredis';
import type { Address } from '../../runtime/service.ts';
import { Redial } from '../redial.ts';
import type { Settings } from './settings.ts';

/** A client that queues nothing, repeats nothing and does not reconnect by itself. */
export function clientOf({ host, port }: Address, { user, password }: Settings, timeoutMs: number): Redial<Redis> {
  async function dial(): Promise<Redis> {
    const redis = new Redis({
      host,
      port,
      username: user,
      // A user without a password takes any.
      password: password ?? user,
      lazyConnect: true,
      enableOfflineQueue: false,
      retryStrategy: () => null,
      commandTimeout: timeoutMs,
      disableClientInfo: true,
      disconnectTimeout: 0,
    });
    // Each error also fails the calls that it concerns.
    redis.on('error', () => {});
    await redis.connect();
    return redis;
  }
  return new Redial(dial, (redis) => redis.status === 'ready');
}
