// A framework's wrapper around kafkajs, which calls each handler of an event. --mended waits for them.
import kafkajs from 'kafkajs';
import { grantOnce } from '../../consumers/database.js';

const { BROKER_URL, BROKER_SOURCE, BROKER_GROUP } = process.env;
const mended = process.argv.includes('--mended');

const handlers = [(event) => grantOnce(event.id)];

async function dispatch(event) {
  const results = Promise.all(handlers.map((handler) => handler(event)));
  if (mended) await results;
  else results.catch(console.error);
}

const kafka = new kafkajs.Kafka({ brokers: BROKER_URL.split(','), logLevel: kafkajs.logLevel.WARN });
const consumer = kafka.consumer({ groupId: BROKER_GROUP });
await consumer.connect();
await consumer.subscribe({ topics: [BROKER_SOURCE] });
await consumer.run({ eachMessage: ({ message }) => dispatch(JSON.parse(message.value)) });
