// What the tap needs to know of a protocol. A Conversation follows one connection and does no I/O.
import type { Facts, StepKind } from '../history/events.ts';

/** `up` is from the client to the server. */
export type Direction = 'up' | 'down';

/** The ids of this trial's messages that stand in the bytes, each once, in order. */
export type FindIds = (bytes: Buffer | string) => string[];

export interface Step {
  /** Any publish is a `publish` here. The trial calls a consumer's an `output`. */
  kind: Exclude<StepKind, 'output'>;
  /** In the user's terms, and the same for each message: SQL without its parameters, a queue's name. */
  label: string;
  /** The messages that it carries (a delivery: exactly one) or covers (a cumulative ack: those that are new). */
  ids: string[];
  /** Whether the server will answer it. If so, a `reply` sighting with this same object follows. */
  answered: boolean;
  /** It makes a change lasting: a COMMIT, or a write outside a transaction. */
  commits?: boolean;
  /** One object for all steps of a transaction, from the one that opens it to the one that ends it. */
  transaction?: object;
  facts?: Facts;
}

export type Sighting =
  /** On the frame that completes the step: without this frame it does not happen. */
  | { saw: 'step'; step: Step }
  /** On the first frame from which the client could learn the outcome. */
  | { saw: 'reply'; step: Step; error?: string }
  /** From now on, a message that is published reaches this client (or its group). May repeat. */
  | { saw: 'subscribed' }
  /** The fact `hint` is shown to the user if the link never works. */
  | { saw: 'note'; note: string; ids?: string[]; facts?: Facts }
  /** The client does something that hides its steps, such as asking for TLS. The reason is shown to the user. */
  | { saw: 'unsupported'; reason: string };

/** What to send in place of a step's frame, so that the client sees an error that passes. */
export interface Refusal {
  up?: Buffer;
  down?: Buffer;
  close?: boolean;
}

export interface Conversation {
  /**
   * The length of the frame at the start of `bytes` (which may be more than has arrived), or undefined if that
   * cannot be told yet. Throws on bytes that are not this protocol; the tap then passes on the rest unread.
   */
  frameLength(direction: Direction, bytes: Buffer): number | undefined;
  /**
   * Called once for each whole frame, in order, before the frame is passed on. A fault may then keep it from ever
   * arriving. Frames that it does not know give no sightings.
   */
  read(direction: Direction, frame: Buffer): readonly Sighting[];
  /** The frame that was read last going up has been passed on: it was neither dropped, nor is it still held. */
  passedUp?(): void;
  /** For the step that was read last going up, whose frame the tap drops. Without this, it closes the connection. */
  refuse?(step: Step): Refusal;
  /** After a refusal only: the frame to pass down in place of the one that was just read. */
  amend?(frame: Buffer): Buffer;
  /** The connection has gone half-open: only a timer of the client or the server can end it now. */
  silenced?(): void;
  /** The connection to the server has ended. May tell what only that shows, such as a client that insisted on TLS. */
  closed?(): readonly Sighting[] | void;
}
