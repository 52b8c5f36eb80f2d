// A consumer on amqp-connection-manager, which reconnects and subscribes again by itself.
//   node x4-connection-manager.js [--mended]
import { connect } from 'amqp-connection-manager';
import { grant, grantOnce, idOf, pool } from '../consumers/database.js';

const { BROKER_URL, BROKER_SOURCE } = process.env;
const manager = connect(BROKER_URL, { reconnectTimeInSeconds: 0.1 });
const wrapper = manager.createChannel();
const paymentOf = (message) => idOf({ body: message.content.toString() });

if (process.argv.includes('--mended')) {
  // A delivery tag means something only on the channel that gave it, so each channel acknowledges its own.
  await wrapper.addSetup(async (channel) => {
    let open = true;
    channel.on('close', () => (open = false));
    await channel.prefetch(1);
    await channel.consume(BROKER_SOURCE, async (message) => {
      await grantOnce(paymentOf(message));
      if (open) channel.ack(message);
    });
  });
} else {
  const handle = async (message) => {
    await grant(pool, paymentOf(message));
    wrapper.ack(message);
  };
  await wrapper.consume(BROKER_SOURCE, handle, { prefetch: 1 });
}
