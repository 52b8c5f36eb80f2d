// A kafkajs consumer as its documentation first shows it, with a short session. --mended sends heartbeats as it works.
import kafkajs from 'kafkajs';
import { grant, idOf, pool } from '../consumers/database.js';

const { BROKER_URL, BROKER_SOURCE, BROKER_GROUP } = process.env;
const mended = process.argv.includes('--mended');

const consumer = new kafkajs.Kafka({ brokers: BROKER_URL.split(','), logLevel: kafkajs.logLevel.WARN }).consumer({
  groupId: BROKER_GROUP,
  sessionTimeout: 2000,
  heartbeatInterval: 100,
  maxWaitTimeInMs: 100,
});
await consumer.connect();
await consumer.subscribe({ topics: [BROKER_SOURCE] });
await consumer.run({
  async eachMessage({ message, heartbeat }) {
    // A heartbeat that fails here fails again after the handler, where kafkajs acts on it.
    const beat = mended && setInterval(() => heartbeat().catch(() => {}), 100);
    await grant(pool, idOf({ body: String(message.value) })).finally(() => clearInterval(beat));
  },
});
