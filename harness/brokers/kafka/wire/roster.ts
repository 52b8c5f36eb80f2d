// Which process of a trial is which group member, and whether it has begun to read the source.
import type { Assignment } from '../protocol/group-apis.ts';
import type { Ledger } from './ledger.ts';

export interface Member {
  by: string;
  groupId: string;
  /** Empty while its first request to join is unanswered. */
  memberId: string;
  instanceId: string;
  protocol: 'classic' | 'consumer';
  /** In the consumer protocol, its epoch. */
  generation: number;
  /** A classic group may share out other things, in a form of its own. */
  assignsPartitions?: boolean;
  /** For the leader of a classic group: the ids of all members. */
  leads?: string[];
  assignment?: Assignment;
  /** It has asked to join a classic group, and has yet to get its share. */
  joining?: boolean;
  /** The connection on which it was last heard. */
  heardOn: { open: boolean };
}

type Identity = Pick<Member, 'by' | 'groupId' | 'memberId' | 'instanceId' | 'protocol' | 'heardOn'>;

export class Roster {
  private readonly members = new Set<Member>();
  private readonly fetching = new Map<string, { partitions: Set<number>; steady: boolean }>();

  constructor(
    private readonly ledger: Ledger,
    private readonly source: { topic: string; partitions: number },
    private readonly onAssigned: (member: Member) => void,
  ) {}

  all(): Member[] {
    return [...this.members];
  }

  get rebalancing(): boolean {
    return this.all().some(({ joining, heardOn }) => joining && heardOn.open);
  }

  find(groupId: string, memberId: string): Member | undefined {
    return this.all().find((member) => memberId && member.groupId === groupId && member.memberId === memberId);
  }

  enrol(identity: Identity): Member {
    const member = this.find(identity.groupId, identity.memberId) ?? { ...identity, generation: 0 };
    member.heardOn = identity.heardOn;
    this.members.add(member);
    return member;
  }

  remove(member: Member | undefined): void {
    if (member) this.members.delete(member);
  }

  assign(member: Member, generation: number, assignment: Assignment): void {
    Object.assign(member, { generation, assignment, joining: false });
    for (const { topic } of assignment) this.ledger.addReader(member.groupId, topic);
    this.onAssigned(member);
  }

  /** A fetch names a position, so whatever the client had to decide about where to start is decided. */
  addFetch(by: string, positions: Iterable<{ topic: string; partition: number }>): void {
    const partitions = this.fetching.get(by)?.partitions ?? new Set();
    const before = partitions.size;
    for (const { topic, partition } of positions) if (topic === this.source.topic) partitions.add(partition);
    if (partitions.size > 0) this.fetching.set(by, { partitions, steady: partitions.size === before });
  }

  isSubscribed(by: string): boolean {
    const fetching = this.fetching.get(by);
    const groups = this.ledger.groupsReading(this.source.topic);
    const assignments = this.all().flatMap((member) =>
      member.by === by && member.assignment && groups.includes(member.groupId) ? [member.assignment] : [],
    );
    if (assignments.length > 0) {
      return assignments
        .flat()
        .filter(({ topic }) => this.ledger.nameOf(topic) === this.source.topic)
        .every(({ partitions }) => partitions.every((partition) => fetching?.partitions.has(partition)));
    }
    // It chose its partitions itself, and the wire does not say which: all, or no more than it had the fetch before.
    return fetching !== undefined && (fetching.steady || fetching.partitions.size >= this.source.partitions);
  }
}
