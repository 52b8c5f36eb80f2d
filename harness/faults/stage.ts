// What a fault can act on. A trial provides it.
import type { BrokerAdmin, BrokerSession } from '../brokers/broker.ts';
import type { Aim } from '../runtime/process-tree.ts';
import type { RunningService } from '../runtime/runtime.ts';
import type { Connection, Passage } from '../wire/connection.ts';
import type { Direction } from '../wire/protocol.ts';
import type { Route } from '../wire/toxiproxy.ts';

/** `broker` is the consumers' way to the broker, and `producer` the producer's. */
export const LINKS = ['broker', 'producer', 'postgres', 'http', 'smtp'] as const;
export type Link = (typeof LINKS)[number];

export const AIMS = ['tree', 'main', 'child'] as const satisfies Aim[];

/** One start of a user's command. */
export interface Worker {
  readonly name: string;
  signal(signal: NodeJS.Signals, aim: Aim): Promise<void>;
  /** Resolves when it has done all that it will do without further input. */
  settle(): Promise<void>;
  /** Resolves when it has also had the time that a handler was seen to take between two steps. */
  finishWork(): Promise<void>;
  kill(aim: Aim): Promise<void>;
  /** Sends SIGTERM at once. Resolves when it is gone, which SIGKILL sees to after the grace period. */
  terminate(aim: Aim, graceMs?: number): Promise<void>;
  /** The broker sees it go, and it notices nothing until the returned function is called. */
  sever(): Promise<() => void>;
}

/** A place for a user's command, which is started again whenever it ends. */
export interface Replica {
  /** Waits for it to be running. */
  worker(): Promise<Worker>;
  /** It is not started again until the returned function is called. */
  keepDown(): () => void;
  /** It is not started again. */
  retire(): void;
}

/** The step at which a fault strikes. */
export interface Held {
  when: 'before' | 'after';
  messageId: string | undefined;
  direction: Direction;
  link: Link;
  /** Absent for the harness's own producer. */
  replica?: Replica;
  /** What becomes of the held frame once the fault has struck. A fault may change it from `pass`. */
  passage: Passage;
}

export interface Stage {
  /** Aborted when the trial is broken off. */
  readonly stopped: AbortSignal;
  readonly broker: { nodes: RunningService[]; admin: BrokerAdmin; session: BrokerSession };
  readonly database: RunningService | undefined;
  /** The consumer replica with this number, from 1. Without one: the replica at the held step, else the first. */
  replica(number: number | undefined, held?: Held): Replica;
  /** Those that are meant to be running. */
  replicas(): Replica[];
  /** Resolves when the new replica has subscribed. */
  addReplica(): Promise<Replica>;
  /** Of one consumer replica, or of every client on that link. */
  routes(link: Link, replica?: number): Route[];
  connections(link: Link, replica?: number): Connection[];
  /** A number that grows with each byte that goes this way, and each connection that opens or ends. */
  traffic(link: Link, direction: Direction, replica?: number): number;
  /** The returned function tells whether the history has got a note of this name since. */
  expectNote(note: string): () => boolean;
  /** The id of the message at this place in the publish order. */
  messageId(seq: number): string;
  /** Publishes the same body again, under a new broker-level id. */
  republish(messageId: string): Promise<void>;
  /**
   * Call it before the broker is made to deliver the message again, with the number of copies that will be published.
   * The returned function waits until other consumers have finished it, or are blocked. False if none got it.
   */
  expectHandling(messageId: string, copies: number): () => Promise<boolean>;
}
