// What the harness needs of a broker. Each folder beside this file implements it; registry.ts lists them.
import type { Facts, PublishOutcome } from '../history/events.ts';
import type { RunningService } from '../runtime/runtime.ts';
import type { Address, Service } from '../runtime/service.ts';
import type { Conversation, FindIds } from '../wire/protocol.ts';

/** The keys that `broker:` has for every kind. A broker's own settings extend these. */
export interface CommonSettings {
  kind: string;
  source: string;
  group: string;
  /** False when the consumer or its `prepare` command declares the source. */
  declare: boolean;
}

/**
 * A slot is one client's way in: a tap and a Toxiproxy route to each node. Slots are numbered from 0, and
 * `taps[slot][node]` is the port on 127.0.0.1 that the client uses, for brokers that advertise addresses.
 */
export interface Layout {
  taps: number[][];
  losesPower: boolean;
}

export interface Broker<Settings extends CommonSettings = CommonSettings> {
  /** The settings that shape the servers. Trials with equal JSON here share warm ones. */
  serverSettings(settings: Settings): unknown;
  nodeCount(settings: Settings): number;
  /** One service a node. */
  services(settings: Settings, layout: Layout): Service[];
  /** The name of the service's port to which a slot leads. */
  portFor(slot: number): string;
  /** The value of `${broker.url}`, given a slot's taps. */
  url(settings: Settings, taps: Address[]): string;
  /** More placeholders, by the name that follows `broker.`, such as JetStream's `stream`. */
  placeholders?(settings: Settings): Record<string, string>;
  /** For `--pause-on-failure`: its addresses, and commands of its usual tools that show this trial's state. */
  waysIn?(settings: Settings, nodes: RunningService[]): string[];
  /** Connects straight to freshly started nodes, and waits until they do useful work. */
  connect(settings: Settings, nodes: RunningService[]): Promise<BrokerAdmin<Settings>>;
}

/** Lives as long as the servers, through their restarts. */
export interface BrokerAdmin<Settings extends CommonSettings = CommonSettings> {
  /** Declares what one trial needs. */
  open(settings: Settings, context: SessionContext): Promise<BrokerSession>;
  /** After nodes were started again or resumed: waits until they do useful work. */
  recovered(): Promise<void>;
  /** Whether it holds nothing that an exclusive trial would remove. */
  isEmpty(): Promise<boolean>;
  close(): Promise<void>;
}

export interface SessionContext {
  findIds: FindIds;
  /** The queues, subjects, topics or keys that output effects read. The session declares them. */
  outputs: string[];
  /** No other trial uses the broker, so whatever else is on it was made by this one. */
  exclusive: boolean;
  /** Puts something that the broker showed into the history. */
  note(note: string, facts?: Facts, ids?: string[]): void;
}

/** Tells by a client process's name. */
export const isConsumer = (by: string): boolean => !by.startsWith('producer');

/** One trial's use of the broker. `by` names a client process. */
export interface BrokerSession {
  /** A message that is published while the consumer is not subscribed is gone, so a probe waits for that. */
  readonly needsSubscriber?: boolean;
  /** The consumers are sharing the source out anew, after which one may read again what another has handled. */
  readonly rebalancing?: boolean;
  /** Follows one new connection of that process. */
  converse(by: string): Conversation;
  /** The harness's own producer. It connects to these taps only, when first needed and again after a break. */
  producer(taps: Address[], options: ProducerOptions): Producer;
  /** What is owed right now, never from sampled statistics. Called often, also while consumers run. */
  backlog(): Promise<Backlog>;
  /** Resolves once the broker has applied the frames that the taps have passed on, such as an ack with no reply. */
  caughtUp(): Promise<void>;
  /**
   * The longest that timers can keep a message from a sound consumer: the broker's, as configured or as the tap saw
   * them asked for, and those by which a client notices a broken connection.
   */
  redeliveryMs(): number;
  /**
   * The process's connections to the broker have ended. Does now what the broker's timers would do later, and says
   * what that was; undefined if there was nothing to do.
   */
  fastForward?(by: string): Promise<Facts | undefined>;
  /** The id of each message in an output, in order. May be called again and again. */
  readOutput(name: string): Promise<string[]>;
  /** Called once, when the consumers are gone and their connections closed. */
  finalRead(): Promise<Remains>;
  /** The node that leads the source, from 0. */
  leader?(): Promise<number>;
  /** Raises or clears the broker's memory alarm, on every node. It concerns all who use the broker. */
  memoryAlarm?(raised: boolean): Promise<void>;
  /** Fills the first node's memory. True if its alarm stopped that and has cleared again, false if it went away. */
  flood?(): Promise<boolean>;
  /** Moves the dead letters back to where they came from, as an operator would. Gives their ids. */
  replayDeadLetters?(): Promise<string[]>;
  /** With the consumers stopped: each durable or group that reads the source starts from its first message again. */
  replay?(how: 'reset' | 'recreate'): Promise<void>;
  /** Deletes the source with all that it holds. Gives a function that declares it again. */
  deleteSource?(): Promise<() => Promise<void>>;
  /** Removes what the trial made; if it was exclusive, also what its consumers made. */
  close(): Promise<void>;
}

export interface Backlog {
  owed: number;
  partitions?: Record<string, number>;
  deadLetters?: number;
}

export interface Remains {
  owed: string[];
  deadLetters: { id: string; facts?: Facts }[];
  state: { id?: string; facts: Facts }[];
}

export interface ProducerOptions {
  /** Without confirms, a call that returned counts as confirmed. */
  confirm: boolean;
  /** How long to wait for a confirm before the outcome is unknown. */
  timeoutMs: number;
}

export interface Outgoing {
  /** The broker-level id of this publish (AMQP `message_id`, Nats-Msg-Id), if it is to have one. */
  publishId?: string;
  body: Buffer;
  key?: string;
  /** The routing key or subject, where it is not the source. */
  subject?: string;
  headers: Record<string, string>;
  /** AMQP properties, in amqplib's spelling. */
  properties: Facts;
}

/** `unsent`: the broker was out of reach and has certainly not got it, so it is tried again without counting. */
export interface Sent {
  outcome: PublishOutcome | 'unsent';
  facts?: Facts;
}

export interface Producer {
  /** Connects ahead of the first message. A failure is met again, and reported, by `send`. */
  connect(): Promise<unknown>;
  /** One attempt; never throws. Calls may overlap, and reach the broker in the order in which they were made. */
  send(message: Outgoing): Promise<Sent>;
  /** Leaves no connection and no attempt to reconnect behind. */
  close(): Promise<void>;
}
