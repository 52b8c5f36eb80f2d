// RabbitMQ through amqplib, which does not reconnect.
//
//   --prefetch N       how many unacked messages the broker may send; 0 is no limit. Default: 10, or the concurrency
//   --count-failures   a retry is a copy that carries the number of failures, so a redelivery is no further attempt
//   --stop requeue     on SIGTERM, finish only what has begun, and let the broker have the rest back
//   --multiple     each ack also covers every earlier delivery
import { connect } from 'amqplib';
import pLimit from 'p-limit';

/** @type {import('../source.d.ts').Consume} */
export async function consume({ url, source, autoAck, concurrency, flags }, handle) {
  const connection = await connect(url, { noDelay: true });
  const channel = await connection.createConfirmChannel();
  let stopping = false;
  /** @param {unknown} reason */
  const giveUp = (reason) => {
    if (stopping) return;
    console.error(`RabbitMQ: ${String(reason)}`);
    process.exit(1);
  };
  connection.on('error', giveUp).on('close', giveUp);
  channel.on('error', giveUp);

  let covered = 0;
  /** @param {import('amqplib').ConsumeMessage} message */
  function ackUpTo(message) {
    // An ack for a delivery that is covered already would close the channel.
    if (message.fields.deliveryTag > covered) channel.ack(message, true);
    covered = Math.max(covered, message.fields.deliveryTag);
  }

  /**
   * @param {import('amqplib').ConsumeMessage} message
   * @returns {import('../source.d.ts').Delivery}
   */
  function toDelivery(message) {
    /** @param {() => void} send */
    const settle = (send) => Promise.resolve(autoAck ? undefined : send());
    const failures = Number(message.properties.headers?.failures ?? 0);
    async function retryAsCopy() {
      const headers = { ...message.properties.headers, failures: failures + 1 };
      channel.sendToQueue(source, message.content, { ...message.properties, headers });
      await channel.waitForConfirms();
      channel.ack(message);
    }
    return {
      body: message.content.toString(),
      publishId: String(message.properties.messageId),
      attempt: 1 + (flags['count-failures'] ? failures : earlierDeliveries(message)),
      ack: () => settle(() => (flags.multiple ? ackUpTo(message) : channel.ack(message))),
      retry: flags['count-failures'] ? retryAsCopy : () => settle(() => channel.reject(message, true)),
      reject: () => settle(() => channel.reject(message, false)),
      publish(queue, body) {
        channel.sendToQueue(queue, Buffer.from(body), { persistent: true });
        return channel.waitForConfirms();
      },
    };
  }

  let declining = false;
  const inTurn = pLimit(concurrency);
  /** @type {Set<Promise<void>>} */
  const taken = new Set();
  await channel.prefetch(Number(flags.prefetch ?? Math.max(10, concurrency)));
  const { consumerTag } = await channel.consume(
    source,
    (message) => {
      if (!message) return giveUp('the broker cancelled the consumer');
      const handling = inTurn(() => (declining ? undefined : handle(toDelivery(message)))).finally(() =>
        taken.delete(handling),
      );
      taken.add(handling);
    },
    { noAck: autoAck },
  );

  // The usual graceful stop is to cancel, finish what was prefetched, and close.
  return async () => {
    declining = flags.stop === 'requeue';
    if (!declining) await channel.cancel(consumerTag);
    await Promise.all(taken);
    stopping = true;
    await channel.close();
    await connection.close();
  };
}

/**
 * A quorum queue counts deliveries. A classic queue only says that there may have been one before.
 * @param {import('amqplib').ConsumeMessage} message
 */
function earlierDeliveries({ fields, properties }) {
  return Number(properties.headers?.['x-delivery-count'] ?? fields.redelivered);
}
