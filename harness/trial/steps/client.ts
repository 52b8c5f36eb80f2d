import type { Link, Replica } from '../../faults/stage.ts';
import type { StepKind } from '../../history/events.ts';
import type { Connection } from '../../wire/connection.ts';
import type { Step } from '../../wire/protocol.ts';
import { Attribution, type Attributed } from './attribution.ts';

/** A step as the trial knows it: numbered, and attributed to its messages. */
export interface SeenStep extends Attributed {
  number: number;
  kind: StepKind;
  wire: Step;
  link: Link;
  client: Client;
}

/** Whoever is behind a tap's connections: one start of a user's command, or the harness's own producer. */
export class Client {
  readonly attribution = new Attribution();
  readonly connections = new Map<Connection, Link>();
  /** Steps of messages that were passed on and have no reply yet. */
  readonly unanswered = new Set<SeenStep>();
  /** The connections on which it has subscribed, and that are still open. */
  readonly subscriptions = new Set<Connection>();
  hasSubscribed = false;
  usedBroker = false;
  alive = true;
  lastStepAt = 0;
  /** It sent the broker something that gets no reply, so only the broker can tell when that has been applied. */
  aheadOfBroker = false;

  constructor(
    readonly name: string,
    readonly role: 'consumer' | 'producer',
    readonly replica?: Replica,
  ) {}

  /** Resolves when it has done all that it will do without further input. */
  settle(): Promise<void> {
    return Promise.resolve();
  }

  pids(): number[] {
    return [];
  }

  connectionsOn(link: Link): Connection[] {
    return [...this.connections].filter(([, its]) => its === link).map(([connection]) => connection);
  }
}
