// What the taps of one trial have seen. Clients keep several connections, so this outlives a conversation.
import type { FindIds } from '../../wire/protocol.ts';
import { Deliveries } from '../deliveries.ts';

/** The longest timeout that a common client has by default, which is Lettuce's for a command. */
const COMMAND_TIMEOUT_MS = 60_000;

export class Ledger {
  /** By `entryKey`. */
  readonly delivered = new Deliveries<string, Delivered>();
  /** For each group that reads the source, the process that last used each consumer name. */
  readonly groups = new Map<string, Map<string, string>>();
  /** The source is read without a group, so the server keeps no account of it. */
  groupless = false;
  /** The longest idle time that a claim has asked for. */
  minIdleMs: number | undefined;
  /** The lists that hold the source's items while they are handled. */
  readonly processing = new Set<string>();
  /** By process and processing list: the id of the one item that it has moved there, or none if there were more. */
  readonly moved = new Map<string, string[]>();
  /** The lists that clients add to at the left. */
  readonly pushedLeft = new Set<string>();
  /** The commands with a step that have been passed on and not answered. */
  readonly unanswered = new Set<object>();
  /** A consumer's connection has gone half-open. */
  halfOpen = false;
  private longestBlockMs = 0;
  private blocksForEver = false;

  constructor(
    readonly source: string,
    readonly findIds: FindIds,
  ) {}

  /** A read of the source may block this long, where 0 is for ever. */
  blocks(ms: number): void {
    if (ms === 0) this.blocksForEver = true;
    else if (ms > this.longestBlockMs) this.longestBlockMs = ms;
  }

  /** Redis has no timer, so these are the clients'. */
  redeliveryMs(): number {
    // A client may claim only between its reads.
    const claimMs = this.minIdleMs === undefined ? 0 : this.minIdleMs + this.longestBlockMs;
    // One that lets a read block for ever can have no timeout by which to notice a dead connection.
    return claimMs + (this.halfOpen && !this.blocksForEver ? this.longestBlockMs + COMMAND_TIMEOUT_MS : 0);
  }
}

export interface Delivered {
  id: string;
  /** The process that it last went to. Several may share a consumer name. */
  holder: string | undefined;
  /** It has had another holder, who may still ack it at any time. */
  again: boolean;
}

export function entryKey(stream: string, group: string, entry: string): string {
  return `${entry} ${group} ${stream}`;
}
