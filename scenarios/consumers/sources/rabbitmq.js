// RabbitMQ through amqplib, which does not reconnect.
//
//   --prefetch N   how many unacknowledged messages the broker may send; 0 is no limit. Default: 10, or the concurrency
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
    return {
      body: message.content.toString(),
      publishId: String(message.properties.messageId),
      attempt: attemptOf(message),
      ack: () => settle(() => (flags.multiple ? ackUpTo(message) : channel.ack(message))),
      retry: () => settle(() => channel.reject(message, true)),
      reject: () => settle(() => channel.reject(message, false)),
      publish(queue, body) {
        channel.sendToQueue(queue, Buffer.from(body), { persistent: true });
        return channel.waitForConfirms();
      },
    };
  }

  const inTurn = pLimit(concurrency);
  /** @type {Set<Promise<void>>} */
  const taken = new Set();
  await channel.prefetch(Number(flags.prefetch ?? Math.max(10, concurrency)));
  const { consumerTag } = await channel.consume(
    source,
    (message) => {
      if (!message) return giveUp('the broker cancelled the consumer');
      const handling = inTurn(() => handle(toDelivery(message))).finally(() => taken.delete(handling));
      taken.add(handling);
    },
    { noAck: autoAck },
  );

  // The usual graceful stop: take no more, finish what was prefetched, close.
  return async () => {
    await channel.cancel(consumerTag);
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
function attemptOf({ fields, properties }) {
  return Number(properties.headers?.['x-delivery-count'] ?? fields.redelivered) + 1;
}
