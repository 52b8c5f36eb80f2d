// A service that stores an order and tells RabbitMQ of it. It reads its requests from standard input, and answers each
// by printing its id.   node orders.js dual-write | outbox
import { createInterface } from 'node:readline';
import amqplib from 'amqplib';
import pg from 'pg';

const { BROKER_URL, BROKER_SOURCE, DATABASE_URL } = process.env;
const database = new pg.Client(DATABASE_URL);
await database.connect();
const connection = await amqplib.connect(BROKER_URL, { noDelay: true });
const channel = await connection.createConfirmChannel();

async function publish(body) {
  channel.sendToQueue(BROKER_SOURCE, Buffer.from(body), { persistent: true });
  await channel.waitForConfirms();
}

/** False for a request that is repeated. */
async function storeOrder(id) {
  return (await database.query('insert into orders values ($1) on conflict do nothing', [id])).rowCount > 0;
}

async function relay() {
  for (const { id, body } of (await database.query('select id, body from outbox')).rows) {
    await publish(body);
    await database.query('delete from outbox where id = $1', [id]);
  }
}

const ways = {
  async 'dual-write'({ id, body }) {
    if (await storeOrder(id)) await publish(body);
  },
  async outbox({ id, body }) {
    await database.query('begin');
    if (await storeOrder(id)) await database.query('insert into outbox values ($1, $2)', [id, body]);
    await database.query('commit');
    await relay();
  },
};

for await (const line of createInterface(process.stdin)) {
  const request = JSON.parse(line);
  await ways[process.argv[2]](request);
  console.log(request.id);
}
await Promise.all([connection.close(), database.end()]);
