// What a Kafka consumer writes for a record, its outputs and its offset: one by one, or in a transaction.
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';

/**
 * @typedef {import('kafkajs').TopicPartitionOffset} Place where the consumed record is
 * @typedef {object} Writer
 * @property {(at: Place, topic: string, message: import('kafkajs').Message) => Promise<void>} publish
 * @property {(at: Place, batch: import('kafkajs').EachBatchPayload) => Promise<void>} commit
 * @property {(at: Place) => Promise<void>} abandon takes back what can be taken back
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
    abandon: () => Promise.resolve(),
    close: () => producer.disconnect(),
  };
}

/**
 * kafkajs does not tie a transaction to the group's generation. A transactional id for each partition makes up for
 * that: whoever takes the partition over fences its last owner.
 * @param {import('kafkajs').Kafka} kafka
 * @param {string} group
 * @returns {Writer}
 */
export function transactionalWriter(kafka, group) {
  /** @type {Map<number, { producer: import('kafkajs').Producer, transaction?: import('kafkajs').Transaction }>} */
  const lanes = new Map();

  /** @param {Place} at */
  async function transactionFor({ topic, partition }) {
    const transactionalId = `${group}-${topic}-${partition}`;
    const lane = lanes.get(partition) ?? { producer: createProducer(kafka, { transactionalId }) };
    lanes.set(partition, lane);
    if (lane.transaction?.isActive()) return lane.transaction;
    await lane.producer.connect();
    return (lane.transaction = await lane.producer.transaction());
  }

  return {
    async publish(at, topic, message) {
      await (await transactionFor(at)).send({ topic, messages: [message] });
    },
    async commit(at) {
      const transaction = await transactionFor(at);
      await transaction.sendOffsets({ consumerGroupId: group, ...after(at) });
      await transaction.commit();
    },
    // The next producer with this id aborts what this one left open, even if this one has been fenced.
    async abandon({ partition }) {
      await lanes.get(partition)?.producer.disconnect();
      lanes.delete(partition);
    },
    close: async () => void (await Promise.all([...lanes.values()].map(({ producer }) => producer.disconnect()))),
  };
}
