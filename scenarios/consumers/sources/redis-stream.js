// A Redis stream, in the consumer group `group`. --auto-ack reads with NOACK.
//   --claim-after MS    claims entries that have been pending this long. Default: 30000
//   --new-only          never claims
//   --dead-letters KEY  where it adds what it gives up
import { randomUUID } from 'node:crypto';
import { BLOCK_MS, connectRedis, keepWorking } from './redis-connection.js';

/** @typedef {[id: string, fields: string[]]} Entry */

/** @type {import('../source.js').Consume} */
export async function consume(options, handle) {
  const { source, group, autoAck, flags } = options;
  const name = randomUUID();
  await ensureGroup(options);

  /** @param {import('ioredis').Redis} redis */
  async function claim(redis) {
    if (flags['new-only'] || autoAck) return undefined;
    const reply = await redis.xautoclaim(source, group, name, flags['claim-after'] ?? 30_000, 0, 'COUNT', 1);
    const [entry] = /** @type {Entry[]} */ (reply[1]);
    if (!entry) return undefined;
    const [pending] = /** @type {number[][]} */ (await redis.xpending(source, group, entry[0], entry[0], 1));
    return { entry, attempt: pending?.[3] ?? 2 };
  }

  /** @param {import('ioredis').Redis} redis */
  async function read(redis) {
    const how = ['GROUP', group, name, 'COUNT', 1, 'BLOCK', BLOCK_MS, ...(autoAck ? ['NOACK'] : [])];
    const reply = await redis.call('xreadgroup', ...how, 'STREAMS', source, '>');
    const entry = /** @type {[string, Entry[]][] | null} */ (reply)?.[0]?.[1][0];
    return entry && { entry, attempt: 1 };
  }

  return keepWorking(options, async (redis) => {
    const next = (await claim(redis)) ?? (await read(redis));
    if (!next) return;
    const [id, fields] = next.entry;
    const deadLetters = flags['dead-letters'];
    await handle({
      body: fields[fields.indexOf('body') + 1] ?? '',
      publishId: id,
      attempt: next.attempt,
      ack: async () => void (autoAck || (await redis.xack(source, group, id))),
      retry: async () => void (await redis.call('XNACK', source, group, 'FAIL', 'IDS', 1, id)),
      async reject() {
        const transaction = redis.multi();
        if (deadLetters) transaction.xadd(deadLetters, '*', ...fields);
        await transaction.xack(source, group, id).exec();
      },
      publish: async (key, body) => void (await redis.xadd(key, '*', 'body', body)),
    });
  });
}

/**
 * A server that keeps nothing forgets the group too.
 * @param {import('../source.js').SourceOptions} options
 */
async function ensureGroup(options) {
  const redis = connectRedis(options);
  await redis.xgroup('CREATE', options.source, options.group, 0, 'MKSTREAM').catch((/** @type {Error} */ error) => {
    if (!error.message.startsWith('BUSYGROUP')) throw error;
  });
  await redis.quit();
}
