import { connect, ErrorCode, headers, NatsError, type NatsConnection } from 'nats';
import type { Address } from '../../runtime/service.ts';
import type { Outgoing, Producer, ProducerOptions, Sent } from '../broker.ts';
import { Redial } from '../redial.ts';
import { flush, isOpen } from './connection.ts';
import type { Settings } from './settings.ts';

/** Errors that say that the message is not stored. */
const REFUSALS: Record<string, string> = {
  [ErrorCode.NoResponders]: 'no responders',
  [ErrorCode.MaxPayloadExceeded]: 'maximum payload exceeded',
  [ErrorCode.BadSubject]: 'bad subject',
  [ErrorCode.BadHeader]: 'bad header',
};

/** A JetStream publish is confirmed by its PubAck, a core publish by a flush. */
export class NatsProducer implements Producer {
  private readonly connection = new Redial(() => this.dial(), isOpen);
  /** Each call waits for the one before it, which keeps them in order. */
  private turn = Promise.resolve();

  constructor(
    private readonly settings: Settings,
    private readonly taps: Address[],
    private readonly options: ProducerOptions,
    /** Resolves once the subscriptions that the taps have seen are in force. */
    private readonly subscribersReady: () => Promise<void>,
  ) {}

  connect(): Promise<unknown> {
    return this.connection.get();
  }

  async send(message: Outgoing): Promise<Sent> {
    await (this.turn = this.turn.then(this.subscribersReady));
    const nc = await this.connection.get().catch(() => undefined);
    if (!nc || nc.isClosed()) return { outcome: 'unsent' };
    try {
      return await this.publish(nc, message);
    } catch (error) {
      const refusal = error instanceof NatsError ? (error.api_error?.description ?? REFUSALS[error.code]) : undefined;
      if (refusal) return { outcome: 'refused', facts: { error: refusal } };
      return { outcome: 'unknown', facts: { error: error instanceof Error ? error.message : String(error) } };
    }
  }

  async close(): Promise<void> {
    await (await this.connection.current())?.close();
  }

  private dial(): Promise<NatsConnection> {
    return connect({
      servers: this.taps.map(({ host, port }) => `${host}:${port}`),
      user: this.settings.user,
      pass: this.settings.password,
      noRandomize: true,
      reconnect: false,
      timeout: 3000,
      // So that it leaves a paused node for another.
      ...(this.taps.length > 1 && { pingInterval: 1000 }),
    });
  }

  private async publish(nc: NatsConnection, message: Outgoing): Promise<Sent> {
    const { settings, options } = this;
    const subject = message.subject ?? settings.source;
    const fields = headers();
    for (const [name, value] of Object.entries(message.headers)) fields.set(name, value);
    if (message.publishId !== undefined && !fields.has('Nats-Msg-Id')) fields.set('Nats-Msg-Id', message.publishId);

    if (options.confirm && settings.kind === 'jetstream' && settings.publish === 'jetstream') {
      const ack = await nc
        .jetstream({ timeout: options.timeoutMs })
        .publish(subject, message.body, { headers: fields });
      return { outcome: 'confirmed', facts: { seq: ack.seq, duplicate: ack.duplicate } };
    }
    nc.publish(subject, message.body, { headers: fields });
    if (options.confirm) await flush(nc, options.timeoutMs);
    return { outcome: 'confirmed' };
  }
}
