import type { JetStreamManager, StreamConfig } from 'nats';
import type { Address } from '../../runtime/service.ts';
import type { Conversation } from '../../wire/protocol.ts';
import type { Backlog, BrokerSession, Producer, ProducerOptions, Remains, SessionContext } from '../broker.ts';
import { NatsConversation } from './conversation.ts';
import { Ledger } from './ledger.ts';
import { Lines } from './lines.ts';
import { ifFound } from './errors.ts';
import type { Nodes } from './nodes.ts';
import { NatsProducer } from './producer.ts';
import { StoreReader } from './remains.ts';
import type { Settings } from './settings.ts';
import { streamOf } from './streams.ts';
import { streamNameFor } from './subjects.ts';

/** Core NATS keeps nothing, so it never owes anything. JetStream's session builds on this. */
export class CoreSession<S extends Settings = Settings> implements BrokerSession {
  protected readonly ledger = new Ledger();
  protected readonly lines: Lines;
  protected readonly streams = new Set<string>();

  constructor(
    protected readonly settings: S,
    protected readonly context: SessionContext,
    protected readonly nodes: Nodes,
  ) {
    this.lines = new Lines(nodes);
  }

  get needsSubscriber(): boolean {
    return this.ledger.coreSubscriber;
  }

  async open(): Promise<void> {
    // A stream that sends no PubAck misses nothing across a restart, and the publisher cannot tell that it is there.
    for (const output of this.context.outputs) await this.keep(output, { no_ack: true });
  }

  converse(by: string): Conversation {
    return new NatsConversation(by, { ledger: this.ledger, findIds: this.context.findIds, subjects: this.subjects() });
  }

  producer(taps: Address[], options: ProducerOptions): Producer {
    return new NatsProducer(this.settings, taps, options, () => this.subscribersReady());
  }

  backlog(): Promise<Backlog> {
    return Promise.resolve({ owed: 0 });
  }

  async caughtUp(): Promise<void> {
    await Promise.all([...this.ledger.lines].map((line) => this.lines.messagesArrived(line)));
    await this.subscribersReady();
  }

  redeliveryMs(): number {
    return this.ledger.reconnectMs;
  }

  readOutput(name: string): Promise<string[]> {
    return this.read((reader) => reader.idsOn(name));
  }

  async finalRead(): Promise<Remains> {
    const reasons = [...this.ledger.lines].map(async (line) => {
      const closed = await this.lines.whyClosed(line);
      return closed === undefined ? [] : { facts: { by: line.by, closed } };
    });
    return { owed: [], deadLetters: [], state: (await Promise.all(reasons)).flat() };
  }

  async close(): Promise<void> {
    await this.nodes.insist(async (jsm) => {
      if (this.context.exclusive) for await (const name of jsm.streams.names()) this.streams.add(name);
      await Promise.all([...this.streams].map((name) => ifFound(jsm.streams.delete(name))));
    });
  }

  protected subjects(): string[] {
    return [this.settings.source, `${this.settings.source}.>`];
  }

  protected read<T>(question: (reader: StoreReader, jsm: JetStreamManager) => Promise<T>): Promise<T> {
    return this.nodes.insist((jsm, nc) => question(new StoreReader(jsm, nc, this.context.findIds), jsm));
  }

  protected async addStream(config: Partial<StreamConfig>): Promise<void> {
    this.streams.add((await this.nodes.insist((jsm) => jsm.streams.add(config))).config.name);
  }

  /** Sees to it that some stream stores the subject. */
  protected async keep(subject: string, config: Partial<StreamConfig>): Promise<void> {
    if (await this.nodes.insist((jsm) => streamOf(jsm, subject))) return;
    await this.addStream({ ...config, name: streamNameFor(subject), subjects: [subject] });
  }

  private async subscribersReady(): Promise<void> {
    for (const line of this.ledger.lines)
      if (line.newSubscriptions.size > 0) await this.lines.subscriptionsArrived(line);
  }
}
