// Kafka, on kafkajs. `ack()` commits the offset after the record, and `retry()` seeks back to it.
//   --session-timeout MS      default: the client's 30 s
//   --heartbeat               also sends heartbeats while a handler runs, which kafkajs does not do by itself
//   --commit-every N          commits at every Nth ack only
//   --no-await                takes the next record without waiting for the handler
//   --dead-letter-topic NAME  where `reject()` copies a record before it commits
//   --retry-topic NAME        `retry()` copies a record there and commits, and that topic is consumed too
//   --transactional           `publish()` and `ack()` of a record are one transaction. It exits if that fails
//   --user NAME --password X  SASL/PLAIN
import kafkajs from 'kafkajs';
import { plainWriter, transactionalWriter } from './kafka-writers.js';

/** A member hears of a rebalance at its next heartbeat, which comes after a fetch. */
const POLL_MS = 100;

/** It outlasts a restart of the broker, and so keeps its place in the group. */
const RETRY = { retries: 200, initialRetryTime: 50, maxRetryTime: 300 };

/** @type {import('../source.js').Consume} */
export async function consume({ url, source, group, autoAck, concurrency, flags }, handle) {
  const kafka = new kafkajs.Kafka({
    brokers: url.split(','),
    sasl: flags.user ? { mechanism: 'plain', username: flags.user, password: flags.password ?? '' } : undefined,
    retry: RETRY,
    logLevel: kafkajs.logLevel.WARN,
  });
  const consumer = kafka.consumer({
    groupId: group,
    sessionTimeout: flags['session-timeout'] ? Number(flags['session-timeout']) : undefined,
    heartbeatInterval: POLL_MS,
    maxWaitTimeInMs: POLL_MS,
    retry: { ...RETRY, restartOnFailure: () => Promise.resolve(false) },
  });
  consumer.on(consumer.events.CRASH, () => process.exit(1));
  const writer = flags.transactional ? transactionalWriter(kafka, group) : plainWriter(kafka);
  /** @type {Map<string, number>} How often each record that is not done with has been tried. */
  const attempts = new Map();
  let acks = 0;

  /**
   * @param {import('kafkajs').EachBatchPayload} payload
   * @param {import('kafkajs').KafkaMessage} message
   * @returns {import('../source.js').Delivery}
   */
  function deliveryOf(payload, message) {
    const { topic, partition } = payload.batch;
    const at = { topic, partition, offset: message.offset };
    const publishId = `${topic}/${partition}/${message.offset}`;
    const body = String(message.value);
    const attempt = (attempts.get(publishId) ?? 0) + 1;
    attempts.delete(publishId);
    const publish = (/** @type {string} */ destination, /** @type {string} */ value) =>
      writer.publish(at, destination, { key: message.key, value });
    async function moveTo(/** @type {string | undefined} */ destination) {
      if (destination) await publish(destination, body);
      await ack();
    }
    function seekBack() {
      if (flags.transactional) process.exit(1);
      attempts.set(publishId, attempt);
      consumer.seek(at);
    }
    async function ack() {
      if (autoAck || ++acks % Number(flags['commit-every'] ?? 1) !== 0) return;
      await writer.commit(at, payload).catch((error) => {
        console.error(`The commit failed: ${error}`);
        // A later commit makes up for a plain one, but nothing makes up for a transaction's records.
        if (flags.transactional) process.exit(1);
      });
    }
    const retry = async () => (flags['retry-topic'] ? moveTo(flags['retry-topic']) : seekBack());
    const reject = () => moveTo(flags['dead-letter-topic']);
    return { body, publishId, attempt, ack, retry, reject, publish };
  }

  await consumer.connect();
  await consumer.subscribe({ topics: [source, flags['retry-topic'] ?? []].flat(), fromBeginning: true });
  await consumer.run({
    autoCommit: autoAck,
    partitionsConsumedConcurrently: concurrency,
    // Only a batch's own commit still works while the consumer stops, and gives up on a coordinator that has moved.
    eachBatchAutoResolve: false,
    async eachBatch(payload) {
      for (const message of payload.batch.messages) {
        if (!payload.isRunning() || payload.isStale()) return;
        const beat = flags.heartbeat && setInterval(() => void payload.heartbeat().catch(() => {}), POLL_MS);
        const handled = handle(deliveryOf(payload, message)).finally(() => clearInterval(beat));
        if (!flags['no-await']) await handled;
        if (!payload.isStale()) payload.resolveOffset(message.offset);
        await payload.heartbeat();
      }
    },
  });
  return async () => {
    await consumer.disconnect();
    await writer.close();
  };
}
