// The reference consumer: an ordinary program, which knows nothing of the harness.
//   node worker.js [--handler NAME] [--ack after|before] [--auto-ack] [--concurrency N] [--work MS] [--any-flag VALUE]
import { setTimeout as sleep } from 'node:timers/promises';
import { closeDatabase, handlers } from './handlers.js';

/** @type {Record<string, string | undefined>} */
const flags = {};
for (const [index, word] of process.argv.entries()) {
  const next = process.argv[index + 1];
  if (word.startsWith('--')) flags[word.slice(2)] = next === undefined || next.startsWith('--') ? 'true' : next;
}

const { BROKER_KIND, BROKER_URL = '', BROKER_SOURCE = '', BROKER_GROUP = '' } = process.env;
const handler = handlers[flags.handler ?? 'plain'];
if (!handler) throw new Error(`--handler is one of: ${Object.keys(handlers).join(', ')}`);

/** @param {import('./source.js').Delivery} delivery */
async function handle(delivery) {
  if (flags.ack === 'before') await delivery.ack();
  try {
    if (flags.work) await sleep(Number(flags.work));
    await handler?.(delivery, flags);
  } catch (error) {
    console.error(`Could not handle ${delivery.body}: ${String(error)}`);
    if (flags.ack === 'before') return;
    await sleep(Number(flags['retry-after'] ?? 100));
    return delivery.retry();
  }
  if (flags.ack !== 'before') await delivery.ack();
}

/** @type {unknown} */
const source = await import(`./sources/${BROKER_KIND}.js`);
const { consume } = /** @type {{ consume: import('./source.js').Consume }} */ (source);
const options = { url: BROKER_URL, source: BROKER_SOURCE, group: BROKER_GROUP, flags };
const stop = await consume(
  { ...options, autoAck: Boolean(flags['auto-ack']), concurrency: Number(flags.concurrency ?? 1) },
  handle,
);

process.once('SIGTERM', () => {
  void stop()
    .then(closeDatabase)
    .finally(() => process.exit());
});
