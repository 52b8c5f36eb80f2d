// Core NATS, in the queue group `group`. There is nothing to acknowledge, and nothing comes again.
//   --subject PATTERN   subscribes to this in place of the source
import { randomUUID } from 'node:crypto';
import { connectNats, handleEach } from './nats-connection.js';

const nothing = () => Promise.resolve();

/** @type {import('../source.js').Consume} */
export async function consume(options, handle) {
  const nc = await connectNats(options);
  const subscription = nc.subscribe(options.flags.subject ?? options.source, { queue: options.group });
  const handled = handleEach(subscription, options.concurrency, (message) =>
    handle({
      body: message.string(),
      publishId: message.headers?.get('Nats-Msg-Id') || randomUUID(),
      attempt: 1,
      ack: nothing,
      retry: nothing,
      reject: nothing,
      publish(subject, body) {
        nc.publish(subject, body);
        return nc.flush();
      },
    }),
  );
  return async () => {
    await subscription.drain();
    await handled;
    await nc.drain();
  };
}
