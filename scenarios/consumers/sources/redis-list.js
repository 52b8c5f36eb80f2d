// A Redis list. An item waits in a processing list while it is handled; --auto-ack takes it with BRPOP instead.
//   --no-recovery       leaves what an earlier process left in the processing list
//   --dead-letters KEY  where it pushes what it gives up
import { randomUUID } from 'node:crypto';
import { BLOCK_MS, connectRedis, keepWorking } from './redis-connection.js';

/** @type {import('../source.js').Consume} */
export async function consume(options, handle) {
  const { source, autoAck, flags } = options;
  const processing = `${source}:processing`;
  if (!autoAck && !flags['no-recovery']) {
    const redis = connectRedis(options);
    while (await redis.lmove(processing, source, 'LEFT', 'RIGHT'));
    await redis.quit();
  }

  return keepWorking(options, async (redis) => {
    const body = autoAck
      ? (await redis.brpop(source, BLOCK_MS / 1000))?.[1]
      : await redis.blmove(source, processing, 'RIGHT', 'LEFT', BLOCK_MS / 1000);
    if (!body) return;
    /** @param {string | undefined} key */
    const moveTo = async (key) => {
      const transaction = redis.multi();
      if (key) transaction.lpush(key, body);
      await transaction.lrem(processing, 1, body).exec();
    };
    await handle({
      body,
      // A list keeps neither an id nor a count.
      publishId: randomUUID(),
      attempt: 1,
      ack: async () => void (autoAck || (await redis.lrem(processing, 1, body))),
      retry: () => moveTo(source),
      reject: () => moveTo(flags['dead-letters']),
      publish: async (key, body) => void (await redis.lpush(key, body)),
    });
  });
}
