// The reference consumer: an ordinary program, which knows nothing of the harness.
//   --handler NAME      one of handlers.js. Default: plain
//   --ack WHEN          after the handler (the default), before it, or `timer`: two seconds after the delivery
//   --on-error WHAT     retry (the default, after --retry-after MS), ack, reject or nothing
//   --attempts N        rejects a message whose Nth attempt fails
//   --ack-on-stop       on SIGTERM, acknowledges what it has in hand and exits
//   --work MS           waits before each handler, and --reads N runs that many queries
//   --migrate, --health-check, --forward   what it does besides: see handlers/
//   --auto-ack, --concurrency N, and each broker's own: see source.d.ts and sources/
import { setTimeout as sleep } from 'node:timers/promises';
import { pool } from './database.js';
import { handlers } from './handlers.js';
import { forwardStored } from './handlers/deferred.js';
import { checkHealth, migrate } from './handlers/service.js';

/** @typedef {import('./source.js').Delivery} Delivery */

const ACK_TIMER_MS = 2000;

/** @type {Record<string, string | undefined>} */
const flags = {};
for (const [index, word] of process.argv.entries()) {
  const next = process.argv[index + 1];
  if (word.startsWith('--')) flags[word.slice(2)] = next === undefined || next.startsWith('--') ? 'true' : next;
}

const { BROKER_KIND, BROKER_URL = '', BROKER_SOURCE = '', BROKER_GROUP = '' } = process.env;
const handler = handlers[flags.handler ?? 'plain'];
if (!handler) throw new Error(`--handler is one of: ${Object.keys(handlers).join(', ')}`);

const { ack = 'after', 'on-error': onError = 'retry' } = flags;
/** @type {Set<Delivery>} */
const inHand = new Set();

/** @param {Delivery} delivery */
async function answerFailure(delivery) {
  if (onError === 'ack' || onError === 'reject') return delivery[onError]();
  if (onError === 'nothing') return;
  if (delivery.attempt >= Number(flags.attempts ?? Infinity)) return delivery.reject();
  await sleep(Number(flags['retry-after'] ?? 100));
  await delivery.retry();
}

/** @param {Delivery} delivery */
async function handle(delivery) {
  if (ack === 'before') await delivery.ack();
  if (ack === 'timer') setTimeout(() => void delivery.ack(), ACK_TIMER_MS);
  inHand.add(delivery);
  try {
    if (flags.work) await sleep(Number(flags.work));
    for (let reads = Number(flags.reads ?? 0); reads > 0; reads--) await pool.query('select $1::text', [delivery.body]);
    await handler?.(delivery, flags);
  } catch (error) {
    console.error(`Could not handle ${delivery.body}: ${String(error)}`);
    return ack === 'after' ? answerFailure(delivery) : undefined;
  } finally {
    inHand.delete(delivery);
  }
  if (ack === 'after') await delivery.ack();
}

if (flags.migrate) await migrate();
if (flags['health-check']) void checkHealth();
if (flags.forward) void forwardStored();

/** @type {unknown} */
const source = await import(`./sources/${BROKER_KIND}.js`);
const { consume } = /** @type {{ consume: import('./source.js').Consume }} */ (source);
const options = { url: BROKER_URL, source: BROKER_SOURCE, group: BROKER_GROUP, flags };
const stop = await consume(
  { ...options, autoAck: Boolean(flags['auto-ack']), concurrency: Number(flags.concurrency ?? 1) },
  handle,
);

async function shutDown() {
  if (flags['ack-on-stop']) {
    for (const delivery of inHand) await delivery.ack();
    // Some clients write in the next turn.
    return sleep(0);
  }
  await stop();
  await pool.end();
}

process.once('SIGTERM', () => void shutDown().finally(() => process.exit()));
