// A job that publishes its batch to core NATS and ends.
//   node publisher.js wait|drain
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'nats';

const nc = await connect({ servers: process.env.BROKER_URL });
for (const line of (await text(process.stdin)).trim().split('\n')) {
  const { id, body } = JSON.parse(line);
  nc.publish(process.env.BROKER_SOURCE, body);
  console.log(id);
}
await (process.argv[2] === 'drain' ? nc.drain() : sleep(500));
process.exit();
