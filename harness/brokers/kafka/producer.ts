// The harness's own producer, on kafkajs. One request is under way at a time, which keeps the order of the calls.
import net from 'node:net';
import kafkajs, { type ICustomPartitioner, type Producer as Client } from 'kafkajs';
import type { Address } from '../../runtime/service.ts';
import type { Outgoing, Producer, ProducerOptions, Sent } from '../broker.ts';
import { requestHeader } from './protocol/api.ts';
import { ErrorCode, isOneOf } from './protocol/errors.ts';
import { Produce } from './protocol/log-apis.ts';
import { hostPort } from './service.ts';
import type { KafkaSettings } from './settings.ts';

interface Waiting {
  message: Outgoing;
  resolve(sent: Sent): void;
}

/** Calls that overlap share a request, well below a broker's limit for one. */
const BATCH_BYTES = 128 * 1024;
const RECORD_OVERHEAD_BYTES = 128;

/** Only its own retries carry the sequence numbers by which the broker knows a second copy. */
const IDEMPOTENT_RETRY = { retries: 8, initialRetryTime: 50, maxRetryTime: 1000 };

/** With these the broker has appended nothing. After most other errors it may have. */
const REFUSALS = [ErrorCode.MESSAGE_TOO_LARGE, ErrorCode.NOT_ENOUGH_REPLICAS, ErrorCode.INVALID_RECORD];

/** kafkajs wraps an error once for each of its layers that gave up. */
function rootCause(error: unknown): Error & { code?: unknown; type?: string } {
  const { cause } = error as Error;
  return cause ? rootCause(cause) : (error as Error);
}

export class KafkaProducer implements Producer {
  private readonly bootstrap: string[];
  private readonly queue: Waiting[] = [];
  private readonly sockets = new Set<net.Socket>();
  private client: Client | undefined;
  private connected: Promise<Client> | undefined;
  private busy = false;
  private closed = false;
  private requestsWritten = 0;
  private keyless = 0;

  constructor(
    private readonly settings: KafkaSettings,
    taps: Address[],
    private readonly options: ProducerOptions,
  ) {
    this.bootstrap = taps.map(hostPort);
  }

  connect(): Promise<Client> {
    if (this.client) return this.connected!;
    const client = (this.client = this.createClient());
    return (this.connected = client.connect().then(() => client));
  }

  send(message: Outgoing): Promise<Sent> {
    return new Promise((resolve) => {
      this.queue.push({ message, resolve });
      if (!this.busy) void this.drain();
    });
  }

  close(): Promise<void> {
    this.closed = true;
    this.hangUp();
    return Promise.resolve();
  }

  private async drain(): Promise<void> {
    this.busy = true;
    while (this.queue.length > 0) {
      let bytes = 0;
      const overflow = this.queue.findIndex(({ message }) => {
        return (bytes += message.body.length + RECORD_OVERHEAD_BYTES) > BATCH_BYTES;
      });
      const batch = this.queue.splice(0, overflow < 0 ? this.queue.length : Math.max(1, overflow));
      const sent = await this.attempt(batch.map(({ message }) => message));
      for (const waiting of batch) waiting.resolve(sent);
    }
    this.busy = false;
  }

  private async attempt(messages: Outgoing[]): Promise<Sent> {
    const { acks, source } = this.settings;
    const writtenBefore = this.requestsWritten;
    try {
      const client = await this.connect();
      await client.send({
        topic: source,
        acks: !this.options.confirm ? 0 : acks === 'all' ? -1 : acks,
        timeout: this.options.timeoutMs,
        messages: messages.map(({ body, key, headers }) => ({ value: body, key, headers })),
      });
      return { outcome: 'confirmed' };
    } catch (error) {
      // A new client starts from fresh metadata, and an idempotent one does not reuse a sequence number.
      this.hangUp();
      const written = this.requestsWritten - writtenBefore;
      const { code, type, message } = rootCause(error);
      const refused = written === 1 && messages.length === 1 && typeof code === 'number' && isOneOf(code, ...REFUSALS);
      return { outcome: written === 0 ? 'unsent' : refused ? 'refused' : 'unknown', facts: { error: type ?? message } };
    }
  }

  private createClient(): Client {
    const { user: username, password = '' } = this.settings;
    const idempotent = this.settings.idempotent && this.options.confirm;
    const retry = idempotent ? IDEMPOTENT_RETRY : { retries: 0 };

    // Without retries kafkajs tries only the first address, so each new client begins with another.
    this.bootstrap.push(...this.bootstrap.splice(0, 1));
    const client: Client = new kafkajs.Kafka({
      clientId: 'ackproof-producer',
      brokers: [...this.bootstrap],
      ...(username && { sasl: { mechanism: 'plain', username, password } }),
      requestTimeout: this.options.timeoutMs,
      connectionTimeout: this.options.timeoutMs,
      retry,
      logLevel: kafkajs.logLevel.NOTHING,
      socketFactory: ({ host, port, onConnect }) => {
        if (this.closed || this.client !== client) throw new Error('the producer has hung up');
        return this.dial({ host, port }, onConnect);
      },
    }).producer({ idempotent, retry, createPartitioner: this.partitioner });
    return client;
  }

  /** By key as the Java client does it. Without a key in turn from partition 0, so that a trial can be repeated. */
  private readonly partitioner: ICustomPartitioner = () => {
    const byKey = kafkajs.Partitioners.DefaultPartitioner();
    return (args) => (args.message.key == null ? this.keyless++ % args.partitionMetadata.length : byKey(args));
  };

  /** kafkajs does not say whether a request that failed had been written, so its sockets do. */
  private dial(address: Address, onConnect: () => void): net.Socket {
    const socket = net.connect({ ...address, noDelay: true }, onConnect);
    const write = socket.write.bind(socket);
    socket.write = (frame: Buffer) => {
      if (requestHeader(frame)?.key === Produce.key) this.requestsWritten++;
      return write(frame);
    };
    this.sockets.add(socket.on('close', () => this.sockets.delete(socket)));
    return socket;
  }

  /** The error makes kafkajs give up what it is waiting for, and stop its timers. */
  private hangUp(): void {
    this.client = undefined;
    for (const socket of this.sockets) socket.destroy(new Error('the producer has hung up'));
  }
}
