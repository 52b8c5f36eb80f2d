// The history is JSON lines: one Header, then HistoryEvents as they happen. It is all that checkers and reports read.

export const HISTORY_VERSION = 1;

/** What a broker or protocol says in its own words, such as `redelivered`, `partition` or an `x-death` reason. */
export type Facts = Record<string, string | number | boolean>;

/** `reject` is any refusal of a delivery (nack, reject, Nak, Term). `output` is a publish by a consumer. */
export type StepKind = 'publish' | 'deliver' | 'db.statement' | 'http.request' | 'email' | 'output' | 'ack' | 'reject';

/** A step of the handler's own, and not of getting or answering the message. */
export const isWork = ({ kind }: { kind: StepKind }): boolean =>
  !['publish', 'deliver', 'ack', 'reject'].includes(kind);

/** A fault as the scenario file has it; durations are in milliseconds. */
export interface PlannedFault {
  do: string;
  before?: string;
  after?: string;
  /** Publish order, from 1. */
  message?: number;
  /** Text that the step's label must contain. */
  match?: string;
  /** Which of the message's matching steps, from 1. */
  nth?: number;
  time?: number;
  for?: number;
  [setting: string]: unknown;
}

export interface ExpectedEffect {
  name: string;
  times: number | 'at-least-once';
  /** Where it lands. It helps to explain an anomaly, and has no bearing on a verdict. */
  kind?: 'postgres' | 'http' | 'email' | 'output';
}

/**
 * An assertion on the history. `where` is matched against each event's own fields and its `facts`; `message` is
 * publish order there. What is counted is the matching events, or their different values of the field `distinct`.
 * Events that concern only probes are not counted.
 */
export interface Observation {
  that: string;
  where: Facts;
  distinct?: string;
  min: number;
  max?: number;
}

export interface Header {
  type: 'header';
  version: number;
  scenario: string;
  broker: string;
  /** ISO 8601. */
  startedAt: string;
  /** A control has no faults. A missing effect there may be the scenario's mistake, so it is inconclusive. */
  control: boolean;
  faults: PlannedFault[];
  effects: ExpectedEffect[];
  observations: Observation[];
  /** Whether first effects of one key must come in publish order. */
  ordered: boolean;
  allowDeadLetters: boolean;
  maxDeliveries: number;
}

/** Comes before any other event that names the message. */
export interface MessageEvent {
  type: 'message';
  id: string;
  /** Publish order, from 1. */
  seq: number;
  key?: string;
  /** Published after the faults were healed, to see that the consumer still works. Judged like any other. */
  probe?: true;
  /** Cannot be handled: no effect is due, and it may be dead-lettered. It must not vanish. */
  poison?: true;
  /** The scenario says that the consumer must not receive it (a filter): any effect is a phantom. */
  unwanted?: true;
  /** The start of the body; only on the first messages of a trial. */
  body?: string;
}

export type PublishOutcome = 'confirmed' | 'refused' | 'returned' | 'unknown';

/** What the producer was told of one attempt to publish. A message without any such event is unknown. */
export interface PublishedEvent {
  type: 'published';
  id: string;
  outcome: PublishOutcome;
  facts?: Facts;
}

/** A step that a tap passed on, or, with `withheld`, one that never got through. */
export interface StepEvent {
  type: 'step';
  /** Numbers the steps of a trial, so that replies and faults can name one. */
  step: number;
  kind: StepKind;
  /** The process, such as `consumer-1.2` (first replica, second start), or `producer`. */
  by: string;
  /** The step in the user's terms: the SQL text, the method and URL, the queue. */
  label: string;
  /** The messages that it belongs to. Empty: unattributed. */
  ids: string[];
  /** It carried no id and its transaction none so far: `ids` is the message that the consumer was on. */
  inferred?: true;
  /** It makes a change lasting: a COMMIT, or a write outside a transaction. */
  commits?: true;
  withheld?: true;
  /** Deliveries without an ack to follow have `autoAck`; a `reject` has `requeue`. */
  facts?: Facts;
}

/** Only for a reply that is an error, or that never reached the client. */
export interface ReplyEvent {
  type: 'reply';
  step: number;
  error?: string;
  withheld?: true;
}

export interface FaultEvent {
  type: 'fault';
  /** Index into the header's faults. */
  fault: number;
  /** `fired` is written as it begins, and `failed` follows if it could not be carried out. */
  state: 'fired' | 'healed' | 'failed';
  /** The step that was held. Its own event comes later if it was held before it. */
  step?: number;
  /** The process or service that it was aimed at. */
  target?: string;
  reason?: string;
}

export interface ProcessEvent {
  type: 'process';
  by: string;
  state: 'started' | 'subscribed' | 'exited';
  /** On exit: the code or signal. */
  status?: string;
  /** On exit: who ended it. Absent if it ended by itself. `restart` brings out what it had left unacknowledged. */
  endedBy?: 'fault' | 'restart' | 'end';
}

/** A line of a consumer's own output. Capped for each trial. */
export interface LogEvent {
  type: 'log';
  by: string;
  text: string;
}

/** Something that a tap or the broker showed and that is no step: `rebalance`, `advisory`, `blocked`, `fast-forward`. */
export interface NoteEvent {
  type: 'note';
  note: string;
  by?: string;
  ids?: string[];
  facts?: Facts;
}

/** What the broker owed at this moment. For charts, never for a verdict. */
export interface BacklogEvent {
  type: 'backlog';
  owed: number;
  partitions?: Record<string, number>;
  deadLetters?: number;
}

/** From the final read, in the order in which the effects landed. Counts of one effect and id add up. */
export interface EffectEvent {
  type: 'effect';
  effect: string;
  id: string;
  count: number;
}

/** From the final read: the broker still owes the message, or has dead-lettered it. */
export interface RemainsEvent {
  type: 'owed' | 'dead-letter';
  id: string;
  facts?: Facts;
}

/** From the final read: a queue, stream, consumer or partition as the broker describes it, for observations. */
export interface StateEvent {
  type: 'state';
  /** The message that it is about, if any. */
  id?: string;
  facts: Facts;
}

/** From the final read: one of the scenario's SQL assertions. */
export interface InvariantEvent {
  type: 'invariant';
  name: string;
  holds: boolean;
  detail?: string;
}

/** Closes one part of the final read: an effect's, or, without `effect`, the broker's. With `error` it is not whole. */
export interface ReadEvent {
  type: 'read';
  effect?: string;
  error?: string;
}

/** The harness broke, or could not do or see what it had to. No pass can follow, nor `lost` or `stuck`. */
export interface TroubleEvent {
  type: 'trouble';
  reason: string;
}

/** The last line. A history without it was cut short. */
export interface EndEvent {
  type: 'end';
  /** `settled`: nothing more was to come. `deadline`: no progress for too long. `stopped`: broken off. */
  how: 'settled' | 'deadline' | 'poison-loop' | 'stopped';
}

export type EventBody =
  | MessageEvent
  | PublishedEvent
  | StepEvent
  | ReplyEvent
  | FaultEvent
  | ProcessEvent
  | LogEvent
  | NoteEvent
  | BacklogEvent
  | EffectEvent
  | RemainsEvent
  | StateEvent
  | InvariantEvent
  | ReadEvent
  | TroubleEvent
  | EndEvent;

/** `t` is milliseconds since the trial began. */
export type HistoryEvent = EventBody & { t: number };
