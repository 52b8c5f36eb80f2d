// A stream worker on ioredis that waits in a blocking read.
//   node x8-half-open.js BLOCK_MS [IOREDIS_OPTIONS_AS_JSON]
import { Redis } from 'ioredis';
import { grantOnce, idOf } from '../consumers/database.js';

const { BROKER_URL, BROKER_SOURCE: stream, BROKER_GROUP: group } = process.env;
const [blockMs, options = '{}'] = process.argv.slice(2);
const redis = new Redis(BROKER_URL, JSON.parse(options)).on('error', (error) => console.error(error.message));

async function read(from) {
  const reply = await redis.xreadgroup('GROUP', group, 'worker', 'BLOCK', blockMs, 'STREAMS', stream, from);
  return reply?.[0][1] ?? [];
}

for (;;) {
  // Its own pending entries first: they include any whose reply never arrived.
  const pending = await read('0');
  for (const [entry, [, body]] of pending.length > 0 ? pending : await read('>')) {
    await grantOnce(idOf({ body }));
    await redis.xack(stream, group, entry);
  }
}
