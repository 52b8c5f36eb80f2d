// What the taps of one trial have seen of JetStream. A process may ack on another connection than it was given the
// message on, so this outlives a conversation.
import type { ConsumerConfig } from 'nats';
import { Deliveries } from '../deliveries.ts';
import { Outstanding } from '../outstanding.ts';
import type { ConsumerName, Receipt } from './subjects.ts';

export interface Delivered {
  id: string | undefined;
  deliveries: number;
  /** The process that it went to last, until that gave it back. */
  holder: string | undefined;
  /** A Nak asked for a delay, which is the application's own timer. */
  delayed?: true;
}

export class ConsumerRecord implements ConsumerName {
  config: Partial<ConsumerConfig> = {};
  /** By stream sequence. */
  readonly delivered = new Deliveries<number, Delivered>();
  /** The stream sequences that an advisory has named. */
  readonly givenUp = new Set<number>();
  /** The processes that have read from it. */
  readonly users = new Set<string>();
  /** Only where acks are cumulative. */
  private readonly unacked = new Outstanding<string | undefined>();

  constructor(
    readonly stream: string,
    readonly consumer: string,
  ) {}

  /** The config's enums are not imported, so that reading the wire loads no client. */
  get ackPolicy(): string {
    return this.config.ack_policy ?? 'explicit';
  }

  deliver({ streamSeq, deliveries }: Receipt, id: string | undefined, holder: string): void {
    this.delivered.set(streamSeq, { id, deliveries, holder });
    if (this.ackPolicy === 'all') this.unacked.add(streamSeq, id);
    if (this.ackPolicy === 'none') this.delivered.settle(streamSeq);
  }

  /** The ids that an ack or a Term of this sequence newly covers. */
  settle(streamSeq: number, how: 'ack' | 'term'): string[] {
    if (how === 'ack') this.release(streamSeq);
    if (this.ackPolicy !== 'all') return this.idsAt(streamSeq);
    const earlier = this.unacked.takeUpTo(streamSeq).filter(([seq]) => seq < streamSeq);
    for (const [seq] of earlier) this.release(seq);
    return [...new Set([...earlier.flatMap(([, id]) => id ?? []), ...this.idsAt(streamSeq)])];
  }

  idsAt(streamSeq: number): string[] {
    const id = this.delivered.get(streamSeq)?.id;
    return id === undefined ? [] : [id];
  }

  /** One that was delivered again stays, since an earlier holder may still answer at any time. */
  private release(streamSeq: number): void {
    if (this.delivered.get(streamSeq)?.deliveries === 1) this.delivered.settle(streamSeq);
  }
}

/** One client connection, in the terms in which the server's monitoring describes it. */
export interface Line {
  by: string;
  open: boolean;
  /** From the server's INFO. */
  server?: { id: string; name: string; clientId: number };
  /** How many messages the tap has passed on to the server, and has read from it. */
  sent: number;
  received: number;
  /** Ids of core subscriptions to the source that the server may not have read yet. */
  newSubscriptions: Set<string>;
}

export class Ledger {
  readonly lines = new Set<Line>();
  longestNakDelayMs = 0;
  /** The longest `expires` of a pull. When a pull is lost with its connection or server, a client waits that out. */
  longestPullMs = 0;
  /** The longest that a consumer's client may take to notice what a fault did to one of its connections. */
  reconnectMs = 0;
  /** A client reads the source with a core subscription. */
  coreSubscriber = false;
  private readonly records = new Map<string, ConsumerRecord>();
  private readonly used = new Set<ConsumerRecord>();

  find({ stream, consumer }: ConsumerName): ConsumerRecord | undefined {
    return this.records.get(`${stream}.${consumer}`);
  }

  record(name: ConsumerName): ConsumerRecord {
    let record = this.find(name);
    if (!record) {
      record = new ConsumerRecord(name.stream, name.consumer);
      this.records.set(`${name.stream}.${name.consumer}`, record);
    }
    return record;
  }

  /** A consumer that nobody is connected to any more gives way to a new one on its stream: an ephemeral, as a rule. */
  use(record: ConsumerRecord, by: string): void {
    record.users.add(by);
    if (this.used.has(record)) return;
    for (const other of this.used) {
      const attended = [...this.lines].some((line) => line.open && other.users.has(line.by));
      if (other.stream === record.stream && !attended) this.used.delete(other);
    }
    this.used.add(record);
  }

  /** The consumers whose debts count. The declared one stands in until the source is read in some way. */
  inUse(declared: ConsumerName): ConsumerRecord[] {
    const used = [...this.used];
    const isRead = this.coreSubscriber || used.some(({ stream }) => stream === declared.stream);
    return isRead ? used : [this.record(declared), ...used];
  }

  pushingTo(subject: string): ConsumerRecord[] {
    return [...this.records.values()].filter(({ config }) => config.deliver_subject === subject);
  }
}
