// The admin side's way to the nodes. kafkajs cannot remove a static member, or one of the consumer protocol, and
// waits hundreds of milliseconds between tries, so this sends the requests that the wire has described anyway.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Address } from '../../../runtime/service.ts';
import { FindCoordinator } from '../protocol/admin-apis.ts';
import { readResponse, writeRequest, type Api } from '../protocol/api.ts';
import { ErrorCode, errorName, isOneOf } from '../protocol/errors.ts';
import type { Given, ValueOf } from '../protocol/fields.ts';
import { Metadata } from '../protocol/log-apis.ts';
import { Connections } from './connections.ts';

export type ClusterView = ValueOf<typeof Metadata.response>;

const PATIENCE_MS = 60_000;
const COORDINATOR_TYPES = { group: 0, transaction: 1 };

/** Asking again would not help. */
export class Refused extends Error {}

/** Throws on any error but those that are `harmless`. */
export function check({ errorCode }: { errorCode: number }, ...harmless: ErrorCode[]): void {
  if (!isOneOf(errorCode, ErrorCode.NONE, ...harmless)) throw new Error(errorName(errorCode));
}

export class Cluster {
  /** Node ids, from 0. */
  readonly nodes: number[];
  private readonly connections: Connections[];
  private closed = false;

  constructor(addresses: Address[]) {
    this.nodes = [...addresses.keys()];
    this.connections = addresses.map((address) => new Connections(address));
  }

  async send<Request, Response>(
    node: number,
    api: Api<Request, Response>,
    version: number,
    request: Given<Request>,
  ): Promise<Response> {
    if (this.closed) throw new Refused('the admin connection is closed');
    const connections = this.connections[node];
    if (!connections) throw new Error('there is no leader');
    return readResponse(api, version, await connections.exchange(writeRequest(api, version, 0, request)));
  }

  /** One node's view of these topics, or of all. */
  viewOf(node: number, topics?: string[]): Promise<ClusterView> {
    return this.send(node, Metadata, 9, { topics: topics?.map((topic) => ({ topic })) });
  }

  view(topics?: string[]): Promise<ClusterView> {
    return this.fromAny((node) => this.viewOf(node, topics));
  }

  /** Asking also makes the broker create the log in which the coordinator keeps its state. */
  findCoordinator(type: keyof typeof COORDINATOR_TYPES, key: string): Promise<number> {
    return this.fromAny(async (node) => {
      const found = await this.send(node, FindCoordinator, 2, { key, keyType: COORDINATOR_TYPES[type] });
      check(found);
      return found.nodeId;
    });
  }

  /** Tries until it works: leaders move, coordinators load, and news of a topic takes a moment to spread. */
  async persist<T>(what: string, attempt: () => Promise<T>, patienceMs = PATIENCE_MS): Promise<T> {
    const deadline = performance.now() + patienceMs;
    for (let pauseMs = 2; ; pauseMs = Math.min(pauseMs * 1.5, 100)) {
      try {
        return await attempt();
      } catch (error) {
        if (error instanceof Refused || performance.now() > deadline) {
          throw new Error(`Kafka could not ${what}: ${(error as Error).message}`, { cause: error });
        }
      }
      await sleep(pauseMs);
    }
  }

  close(): void {
    this.closed = true;
    for (const connections of this.connections) connections.close();
  }

  /** The first answer, since a node may be down or paused. */
  private fromAny<T>(ask: (node: number) => Promise<T>): Promise<T> {
    return Promise.any(this.nodes.map(ask)).catch((error: AggregateError) => {
      throw error.errors[0];
    });
  }
}
