// A service whose NATS client gives up reconnecting, while its HTTP server keeps the process alive and looking well.
//   node x7-reconnects-run-out.js [--exit-on-close]
import { createServer } from 'node:http';
import { connect } from 'nats';
import { grantOnce, idOf } from '../consumers/database.js';

const { BROKER_URL, BROKER_SOURCE, BROKER_GROUP, PORT } = process.env;
createServer((_request, response) => response.end('healthy')).listen(PORT, '127.0.0.1');

// The defaults are 10 attempts, 2 s apart. This is the same, sooner.
const nc = await connect({ servers: BROKER_URL, maxReconnectAttempts: 3, reconnectTimeWait: 100 });
if (process.argv.includes('--exit-on-close')) void nc.closed().then(() => process.exit(1));

const consumer = await nc.jetstream().consumers.get(BROKER_SOURCE, BROKER_GROUP);
for await (const message of await consumer.consume()) {
  await grantOnce(idOf({ body: message.string() }));
  message.ack();
}
