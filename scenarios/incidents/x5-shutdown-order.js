// A service whose shutdown hooks run in the wrong order: the database closes while messages are still being handled.
//   node x5-shutdown-order.js [--manual-ack]
import { connect } from 'amqplib';
import pLimit from 'p-limit';
import { grantOnce, idOf, pool } from '../consumers/database.js';

const manualAck = process.argv.includes('--manual-ack');
const connection = await connect(process.env.BROKER_URL);
const channel = await connection.createChannel();
const inTurn = pLimit(1);

async function handle(message) {
  try {
    await grantOnce(idOf({ body: message.content.toString() }));
    if (manualAck) channel.ack(message);
  } catch (error) {
    console.error(String(error));
  }
}

await channel.prefetch(10);
await channel.consume(process.env.BROKER_SOURCE, (message) => inTurn(handle, message), { noAck: !manualAck });

process.once('SIGTERM', async () => {
  await pool.end();
  // Lets every message that it has received take its turn.
  await inTurn(() => {});
  await channel.close();
  await connection.close();
});
