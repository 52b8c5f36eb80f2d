// What the taps of one trial have seen of topics and offsets. A client spreads its work over several connections.
import type { FindIds } from '../../../wire/protocol.ts';

export interface Commit {
  groupId: string;
  topic: string;
  partition: number;
  offset: number;
}

export interface Transaction {
  /** They count once the transaction commits. */
  commits: Commit[];
}

/** No topic name has a slash. */
export const partitionKey = (topic: string, partition: number): string => `${topic}/${partition}`;

export const commitKey = ({ topic, partition, groupId }: Commit): string =>
  `${partitionKey(topic, partition)}/${groupId}`;

export class Ledger {
  /** The topics that were written to through a tap, and those of them that were written in a transaction. */
  readonly written = new Set<string>();
  readonly transactional = new Set<string>();
  /** For each transactional id, the process that claimed it last. */
  readonly transactionOwners = new Map<string, string>();
  /** The longest session or transaction timeout that a client asked for. */
  longestTimeoutMs = 0;
  /** How long a client may take to give up on a connection that has gone half-open. */
  halfOpenMs = 0;

  private readonly topicNames = new Map<string, string>();
  private readonly readers = new Map<string, Set<string>>();
  /** By topic, partition and offset. */
  private readonly idsByOffset = new Map<string, (string | undefined)[][]>();
  private readonly applied = new Map<string, number>();
  private readonly transactions = new Map<string, Transaction>();

  constructor(readonly findIds: FindIds) {}

  nameTopic(id: string, name: string): void {
    this.topicNames.set(id, name);
  }

  /** A client learns a topic's id from a Metadata response, so the tap has seen that before the client uses it. */
  nameOf(nameOrId: string): string {
    return this.topicNames.get(nameOrId) ?? nameOrId;
  }

  addTimeout(ms: number): void {
    this.longestTimeoutMs = Math.max(this.longestTimeoutMs, ms);
  }

  addReader(groupId: string, topicNameOrId: string): void {
    this.readers.set(groupId, (this.readers.get(groupId) ?? new Set<string>()).add(topicNameOrId));
  }

  /** The groups that were assigned the topic, or that committed offsets on it. */
  groupsReading(topic: string): string[] {
    return [...this.readers]
      .filter(([, topics]) => [...topics].some((nameOrId) => this.nameOf(nameOrId) === topic))
      .map(([groupId]) => groupId);
  }

  /** The last sighting wins: a new leader reuses the offsets of records that were lost with the old one. */
  place(topic: string, partition: number, offset: number, id: string | undefined): void {
    if (!this.idsByOffset.has(topic)) this.idsByOffset.set(topic, []);
    (this.idsByOffset.get(topic)![partition] ??= [])[offset] = id;
  }

  /** The messages between each group's committed offset (or the one `assumed`, by `commitKey`) and the new one. */
  coveredBy(commits: Commit[], assumed?: Map<string, number>): string[] {
    const covered = commits.flatMap((commit) => {
      const ids = this.idsByOffset.get(commit.topic)?.[commit.partition] ?? [];
      const key = commitKey(commit);
      return ids.slice(assumed?.get(key) ?? this.applied.get(key) ?? 0, Math.max(0, commit.offset));
    });
    return [...new Set(covered.filter((id) => id !== undefined))];
  }

  /** A commit may also go backwards, and then what lies behind it is owed again. */
  apply(commit: Commit): void {
    this.applied.set(commitKey(commit), Math.max(0, commit.offset));
  }

  /** Kept apart by process, since one that was fenced may go on using the id. */
  transaction(by: string, transactionalId: string): Transaction {
    const transaction = this.transactions.get(`${by}/${transactionalId}`) ?? { commits: [] };
    this.transactions.set(`${by}/${transactionalId}`, transaction);
    return transaction;
  }

  endTransaction(by: string, transactionalId: string): void {
    this.transactions.delete(`${by}/${transactionalId}`);
  }
}
