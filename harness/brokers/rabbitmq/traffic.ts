import type { FindIds } from '../../wire/protocol.ts';

export interface Route {
  exchange: string;
  routingKey: string;
}

/** How far one connection's client has got, in bytes that the tap has passed on to the broker. */
export interface Progress {
  passed: number;
  /** How many of them the broker is known to have dealt with. */
  applied: number;
}

/** What one trial's connections have shown of how its clients use the broker. */
export class Traffic {
  readonly declaredQueues = new Set<string>();
  readonly consumedQueues = new Set<string>();
  readonly openConnections = new Set<Progress>();
  /** The longest `expiration` that a consumer gave a message. */
  expirationMs = 0;
  /** The longest that heartbeats take to end a consumer's connection that has gone half-open. */
  halfOpenMs = 0;
  private readonly consumersPublishes = new Set<string>();

  constructor(
    readonly findIds: FindIds,
    /** Whether consuming from this queue is what the trial waits for before it publishes. */
    readonly receivesWorkload: (queue: string) => boolean,
    private readonly outputs: string[] = [],
  ) {}

  consumerPublished(route: Route, ids: string[], expirationMs: number): void {
    // What goes straight to an output is never asked about.
    if (route.exchange !== '' || !this.outputs.includes(route.routingKey))
      for (const id of ids) this.consumersPublishes.add(publishKey(route, id));
    this.expirationMs = Math.max(this.expirationMs, expirationMs);
  }

  wasPublishedByConsumer(route: Route, id: string): boolean {
    return this.consumersPublishes.has(publishKey(route, id));
  }
}

const publishKey = ({ exchange, routingKey }: Route, id: string): string => `${exchange}\0${routingKey}\0${id}`;
