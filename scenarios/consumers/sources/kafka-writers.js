// What a Kafka consumer writes for a record, its outputs and its offset: one by one, or in a transaction.
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';

/**
 * @typedef {import('kafkajs').TopicPartitionOffset} Place where the consumed record is
 * @typedef {object} Writer
 * @property {(at: Place, topic: string, message: import('kafkajs').Message) => Promise<void>} publish
 * @property {(at: Place, batch: import('kafkajs').EachBatchPayload) => Promise<void>} commit
 * @property {() => Promise<void>} close
 */

/** @param {Place} at */
const after = ({ topic, partition, offset }) => ({
  topics: [{ topic, partitions: [{ partition, offset: String(BigInt(offset) + 1n) }] }],
});

/**
 * @param {import('kafkajs').Kafka} kafka
 * @param {import('kafkajs').ProducerConfig} [config]
 */
const createProducer = (kafka, config) =>
  kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner, ...config });

/**
 * @param {import('kafkajs').Kafka} kafka
 * @returns {Writer}
 */
export function plainWriter(kafka) {
  const producer = createProducer(kafka);
  return {
    async publish(_at, topic, message) {
      await producer.connect();
      await producer.send({ topic, messages: [message] });
    },
    // It outlasts a broken connection. What the broker refuses stays refused until the member has joined again.
    async commit(at, batch) {
      for (;;) {
        try {
          return await batch.commitOffsetsIfNecessary(after(at));
        } catch (error) {
          if (error instanceof kafkajs.KafkaJSProtocolError) throw error;
          await sleep(100);
        }
      }
    },
    close: () => producer.disconnect(),
  };
}

/**
 * kafkajs does not tie a transaction to the group's generation. A transactional id for each partition makes up for
 * that: whoever takes the partition over fences its last owner. After any failure the process has to start anew, since
 * only the committed offset tells whether the transaction went through.
 * @param {import('kafkajs').Kafka} kafka
 * @param {string} groupId
 * @returns {Writer}
 */
export function transactionalWriter(kafka, groupId) {
  const admin = kafka.admin();
  /** @type {Map<number, { producer: import('kafkajs').Producer, transaction: import('kafkajs').Transaction }>} */
  const lanes = new Map();

  /** @param {Place} at */
  async function takeOver({ topic, partition, offset }) {
    const producer = createProducer(kafka, { transactionalId: `${groupId}-${topic}-${partition}` });
    await Promise.all([producer.connect(), admin.connect()]);
    const lane = { producer, transaction: await producer.transaction() };
    // Until it was fenced just now, another owner could still commit.
    const [committed] = await admin.fetchOffsets({ groupId, topics: [topic] });
    if (committed?.partitions.some((its) => its.partition === partition && Number(its.offset) > Number(offset))) {
      throw new Error('another member has handled this record');
    }
    lanes.set(partition, lane);
    return lane;
  }

  /** @param {Place} at */
  async function transactionFor(at) {
    const lane = lanes.get(at.partition) ?? (await takeOver(at));
    if (!lane.transaction.isActive()) lane.transaction = await lane.producer.transaction();
    return lane.transaction;
  }

  return {
    async publish(at, topic, message) {
      await (await transactionFor(at)).send({ topic, messages: [message] });
    },
    async commit(at) {
      const transaction = await transactionFor(at);
      await transaction.sendOffsets({ consumerGroupId: groupId, ...after(at) });
      await transaction.commit();
    },
    async close() {
      await Promise.all([admin.disconnect(), ...[...lanes.values()].map(({ producer }) => producer.disconnect())]);
    },
  };
}
