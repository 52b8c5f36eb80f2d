// JetStream, on the durable `group`, pull or push as it was declared.
//   --stream NAME      where the stream is not named after the source
//   --declare STORAGE  makes the stream, in memory or file, if it is not there
//   --durable NAME     makes a durable of its own
//   --ephemeral        makes a new consumer at each start
//   --start-seq N      where a consumer that it makes begins
//   --prefetch N       how many messages it pulls ahead. Default: the concurrency
//   --in-progress MS   tells the server this often that it is still working
import { AckPolicy, consumerOpts, DeliverPolicy } from 'nats';
import { connectNats, handleEach } from './nats-connection.js';

/** @type {import('../source.js').Consume} */
export async function consume(options, handle) {
  const { flags, autoAck, concurrency } = options;
  const nc = await connectNats(options);
  const js = nc.jetstream();
  const { messages, stop } = await subscribe(
    js,
    await findConsumer(nc, options),
    Number(flags.prefetch ?? concurrency),
  );

  const handled = handleEach(messages, concurrency, async (message) => {
    /** @param {'ack' | 'nak' | 'term'} answer */
    const send = (answer) => () => Promise.resolve(autoAck ? undefined : message[answer]());
    const beat = flags['in-progress'] && setInterval(() => message.working(), Number(flags['in-progress']));
    await handle({
      body: message.string(),
      publishId: message.headers?.get('Nats-Msg-Id') || String(message.seq),
      attempt: message.info.deliveryCount,
      ack: send('ack'),
      retry: send('nak'),
      reject: send('term'),
      publish: async (subject, body) => void (await js.publish(subject, body)),
    }).finally(() => clearInterval(beat));
  });
  return async () => {
    stop();
    await handled;
    await nc.drain();
  };
}

/**
 * @param {import('nats').NatsConnection} nc
 * @param {import('../source.js').SourceOptions} options
 */
async function findConsumer(nc, { source, group, autoAck, flags }) {
  const { streams, consumers } = await nc.jetstreamManager({ checkAPI: false });
  const stream = flags.stream ?? source.replaceAll('.', '_');
  const storage = /** @type {import('nats').StorageType | undefined} */ (flags.declare);
  if (storage) await streams.add({ name: stream, subjects: [source], storage });
  // An ack policy cannot be changed, so doing without acks takes a durable of its own.
  const durable = flags.durable ?? (autoAck ? `${group}-no-ack` : undefined);
  if (!durable && !flags.ephemeral) return consumers.info(stream, group);
  return consumers.add(stream, {
    durable_name: flags.ephemeral ? undefined : durable,
    ack_policy: autoAck ? AckPolicy.None : AckPolicy.Explicit,
    ...(flags['start-seq'] && {
      deliver_policy: DeliverPolicy.StartSequence,
      opt_start_seq: Number(flags['start-seq']),
    }),
  });
}

/**
 * @param {import('nats').JetStreamClient} js
 * @param {import('nats').ConsumerInfo} info
 * @param {number} prefetch
 * @returns {Promise<{ messages: AsyncIterable<import('nats').JsMsg>, stop: () => void }>}
 */
async function subscribe(js, info, prefetch) {
  const { deliver_subject, deliver_group } = info.config;
  if (deliver_subject) {
    const binding = consumerOpts().bind(info.stream_name, info.name).manualAck();
    const messages = await js.subscribe('', deliver_group ? binding.queue(deliver_group) : binding);
    return { messages, stop: () => messages.unsubscribe() };
  }
  // The client also waits this long before it asks again after a failure, such as during an election.
  const messages = await js.consumers.getPullConsumerFor(info).consume({ max_messages: prefetch, expires: 2000 });
  return { messages, stop: () => messages.stop() };
}
