// The harness's own producer, on amqplib.
import type { Channel, ConfirmChannel, Message, Options } from 'amqplib';
import type { Address } from '../../runtime/service.ts';
import type { Outgoing, Producer, ProducerOptions, Sent } from '../broker.ts';
import { Connection } from './connection.ts';
import type { RabbitSettings } from './settings.ts';

interface Link {
  connection: Connection;
  channel: Channel | ConfirmChannel;
  /** Publishes without an outcome yet, oldest first. */
  inFlight: Set<{ message: Outgoing; returned?: boolean }>;
  blocked: boolean;
  error?: string;
}

export class RabbitProducer implements Producer {
  private link?: Promise<Link>;
  private attempts = 0;
  private closed = false;

  constructor(
    private readonly settings: RabbitSettings,
    private readonly taps: Address[],
    private readonly options: ProducerOptions,
  ) {}

  connect(): Promise<Link> {
    return (this.link ??= this.dial());
  }

  async send(message: Outgoing): Promise<Sent> {
    try {
      if (this.closed) throw new Error('the producer is closed');
      return await this.publish(await this.connect(), message);
    } catch (error) {
      return { outcome: 'unsent', facts: { error: (error as Error).message } };
    }
  }

  async close(): Promise<void> {
    this.closed = true;
    const link = await this.link?.catch(() => undefined);
    // The connection's goodbye could overtake publishes that amqplib still buffers; the channel's cannot.
    await link?.connection.close(() => link.channel.close());
  }

  /** Each attempt goes to the next node. */
  private async dial(): Promise<Link> {
    let connection: Connection | undefined;
    let timer: NodeJS.Timeout | undefined;
    try {
      connection = await Connection.open(this.taps[this.attempts++ % this.taps.length]!, this.settings);
      timer = setTimeout(() => connection?.destroy(), this.options.timeoutMs + 5000);
      const { model } = connection;
      const channel = await (this.options.confirm ? model.createConfirmChannel() : model.createChannel());
      return this.follow({ connection, channel, inFlight: new Set(), blocked: false });
    } catch (error) {
      connection?.destroy();
      this.link = undefined;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  private follow(link: Link): Link {
    link.connection.model.on('blocked', () => (link.blocked = true)).on('unblocked', () => (link.blocked = false));
    link.channel.on('error', (error) => (link.error = error.message));
    link.channel.on('close', () => {
      if (this.closed) return;
      this.link = undefined;
      link.connection.destroy();
    });
    link.channel.on('return', ({ content, properties }: Message) => {
      for (const publish of link.inFlight) {
        const { body, publishId } = publish.message;
        if (publish.returned || !body.equals(content) || (publishId && publishId !== properties.messageId)) continue;
        publish.returned = true;
        break;
      }
    });
    return link;
  }

  /** Throws only if nothing was written. */
  private publish(link: Link, message: Outgoing): Promise<Sent> {
    const { exchange, persistent, mandatory } = this.settings.publish;
    const routingKey = message.subject ?? this.settings.source;
    const { publishId: messageId, headers, properties, body } = message;
    const options: Options.Publish = { persistent, mandatory, messageId, headers, ...properties };
    if (!this.options.confirm) {
      link.channel.publish(exchange, routingKey, body, options);
      return Promise.resolve({ outcome: 'confirmed' });
    }
    return new Promise((resolve) => {
      const publish = { message, returned: false };
      const settle = (sent: Sent): void => {
        clearTimeout(timer);
        link.inFlight.delete(publish);
        resolve(sent);
      };
      (link.channel as ConfirmChannel).publish(exchange, routingKey, body, options, (error: Error | null) => {
        if (publish.returned) settle({ outcome: 'returned' });
        else if (!error) settle({ outcome: 'confirmed' });
        else if (error.message === 'message nacked') settle({ outcome: 'refused' });
        else settle({ outcome: 'unknown', facts: { error: link.error ?? 'the connection broke' } });
      });
      link.inFlight.add(publish);
      const timer = setTimeout(() => {
        settle({ outcome: 'unknown', facts: { error: 'no confirm in time', blocked: link.blocked } });
        // Silence that the broker has not explained may be a dead connection.
        if (!link.blocked) link.connection.destroy();
      }, this.options.timeoutMs);
    });
  }
}
