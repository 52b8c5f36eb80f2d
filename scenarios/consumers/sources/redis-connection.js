// What the Redis stream and list sources share.
//   --resp 2   speaks RESP2. Default: RESP3
import { Redis } from 'ioredis';

/** How long a read blocks, and so how soon a worker notices that it is to stop, or looks for entries to claim. */
export const BLOCK_MS = 100;

/** @param {import('../source.js').SourceOptions} options */
export function connectRedis({ url, flags }) {
  const protocol = flags.resp === '2' ? 2 : 3;
  const redis = new Redis(url, { protocol, maxRetriesPerRequest: null, retryStrategy: () => 100 });
  return redis.on('error', (error) => console.error(`redis: ${error.message}`));
}

/**
 * Calls `work` again and again, on a connection for each of `concurrency`, since a read blocks its connection.
 * @param {import('../source.js').SourceOptions} options
 * @param {(redis: Redis) => Promise<void>} work
 */
export function keepWorking(options, work) {
  let stopping = false;
  const workers = Array.from({ length: options.concurrency }, async () => {
    const redis = connectRedis(options);
    while (!stopping) await work(redis);
    await redis.quit();
  });
  return async () => {
    stopping = true;
    await Promise.all(workers);
  };
}
