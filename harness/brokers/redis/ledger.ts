// What the taps of one trial have seen. Clients keep several connections, so this outlives a conversation.
import type { FindIds } from '../../wire/protocol.ts';

export class Ledger {
  /** The id of the message in each delivered entry, by `entryKey`. */
  readonly ids = new Map<string, string>();
  /** The groups that read the source. */
  readonly groups = new Map<string, Group>();
  /** The source is read without a group, so the server keeps no account of it. */
  groupless = false;
  /** The longest idle time that a claim has asked for. */
  minIdleMs: number | undefined;
  /** The lists that hold the source's items while they are handled. */
  readonly processing = new Set<string>();
  /** The keys that clients have added to, and whether at the left of a list. */
  readonly written = new Map<string, { left: boolean }>();
  /** One for each step that has been passed on and not answered. */
  readonly unanswered = new Set<Promise<void>>();

  constructor(
    readonly source: string,
    readonly findIds: FindIds,
  ) {}

  group(name: string): Group {
    const group = this.groups.get(name) ?? { consumers: new Map(), holders: new Map() };
    this.groups.set(name, group);
    return group;
  }
}

export interface Group {
  /** The process that last used each consumer name. */
  consumers: Map<string, string>;
  /** The process that each entry last went to. Several may share a consumer name. */
  holders: Map<string, string>;
}

export function entryKey(stream: string, entry: string): string {
  return `${entry} ${stream}`;
}
