import type { Facts } from '../../../history/events.ts';
import type { Address } from '../../../runtime/service.ts';
import type { Conversation } from '../../../wire/protocol.ts';
import type { Backlog, BrokerSession, Producer, ProducerOptions, Remains, SessionContext } from '../../broker.ts';
import { KafkaProducer } from '../producer.ts';
import { CONSUMER_SESSION_SETTING } from '../service.ts';
import type { KafkaSettings } from '../settings.ts';
import { KafkaConversation } from '../wire/conversation.ts';
import { Ledger } from '../wire/ledger.ts';
import { Roster, type Member } from '../wire/roster.ts';
import type { Cluster } from './cluster.ts';
import { classicMembers, commitStart, committedOffsets, deleteGroup, removeMember } from './groups.ts';
import { Holdings } from './holdings.ts';
import { partitionsOf } from './partitions.ts';
import { abortTransaction, hasOpenTransaction } from './transactions.ts';

const DEFAULT_CONSUMER_SESSION_MS = 45_000;

/** For what is asked while a fault may have the broker down: enough to get past a dead connection or a new leader. */
const BRIEF_PATIENCE_MS = 200;

export class KafkaSession implements BrokerSession {
  private readonly ledger: Ledger;
  private readonly roster: Roster;
  private readonly holdings: Holdings;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: KafkaSettings,
    context: SessionContext,
    private readonly cleanUp: (written: string[]) => Promise<void>,
  ) {
    this.ledger = new Ledger(context.findIds);
    const source = { topic: settings.source, partitions: settings.partitions };
    this.roster = new Roster(this.ledger, source, (member) => this.onAssigned(member));
    this.holdings = new Holdings(cluster, settings, context.outputs, this.ledger);
  }

  get rebalancing(): boolean {
    return this.roster.rebalancing;
  }

  converse(by: string): Conversation {
    return new KafkaConversation(by, this.ledger, this.roster);
  }

  producer(taps: Address[], options: ProducerOptions): Producer {
    return new KafkaProducer(this.settings, taps, options);
  }

  backlog(): Promise<Backlog> {
    return this.cluster.persist('tell its backlog', () => this.holdings.backlog(), BRIEF_PATIENCE_MS);
  }

  /** Every commit has a reply, so this need only queue up behind those that the coordinator has in hand. */
  async caughtUp(): Promise<void> {
    const { cluster, settings, ledger } = this;
    const [group = settings.group] = ledger.groupsReading(settings.source);
    await cluster.persist('answer', () => committedOffsets(cluster, group), BRIEF_PATIENCE_MS);
  }

  redeliveryMs(): number {
    return this.ledger.halfOpenMs + this.ledger.longestTimeoutMs;
  }

  async fastForward(by: string): Promise<Facts | undefined> {
    const [abortedTransactions, removedMembers] = await Promise.all([
      this.abortTransactions((owner) => owner === by),
      this.removeMembers((owner) => owner === by),
    ]);
    if (abortedTransactions + removedMembers === 0) return undefined;
    return { removedMembers, ...(abortedTransactions > 0 && { abortedTransactions }) };
  }

  async readOutput(name: string): Promise<string[]> {
    await Promise.all([...this.ledger.transactionOwners.keys()].map((id) => hasOpenTransaction(this.cluster, id)));
    return this.cluster.persist(`read ${name}`, () => this.holdings.output(name));
  }

  async finalRead(): Promise<Remains> {
    await this.abortTransactions(() => true);
    return this.cluster.persist('read its topics', () => this.holdings.remains());
  }

  leader(): Promise<number> {
    return this.cluster.persist('name a leader', async () => {
      const [first] = await partitionsOf(this.cluster, [this.settings.source]);
      if (!first || first.leaderId < 0) throw new Error(`${this.settings.source} has none`);
      return first.leaderId;
    });
  }

  async replay(how: 'reset' | 'recreate'): Promise<void> {
    const { cluster, ledger } = this;
    const { source, partitions } = this.settings;
    await this.removeMembers(() => true);
    for (const groupId of ledger.groupsReading(source)) {
      if (how === 'recreate') await deleteGroup(cluster, groupId);
      await cluster.persist(`reset ${groupId}`, () => commitStart(cluster, { groupId }, source, partitions));
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.abortTransactions(() => true), this.removeMembers(() => true)]);
    await this.cleanUp([...this.ledger.written]);
  }

  private onAssigned(member: Member): void {
    const { cluster, ledger } = this;
    const { server, declare, group, source, partitions } = this.settings;
    if (member.protocol === 'consumer') {
      ledger.addTimeout(Number(server[CONSUMER_SESSION_SETTING] ?? DEFAULT_CONSUMER_SESSION_MS));
    }
    // A group that the scenario does not name gets its starting offsets now, while there is nothing that it could have
    // committed itself. If a rebalance gets in between, the next assignment tries again.
    const isOtherGroup = member.groupId !== group && ledger.groupsReading(source).includes(member.groupId);
    if (declare && isOtherGroup && !ledger.written.has(source)) {
      commitStart(cluster, member, source, partitions).catch(() => {});
    }
  }

  private async abortTransactions(of: (by: string) => boolean): Promise<number> {
    const ids = [...this.ledger.transactionOwners].filter(([, by]) => of(by)).map(([id]) => id);
    return (await Promise.all(ids.map((id) => abortTransaction(this.cluster, id)))).filter(Boolean).length;
  }

  private async removeMembers(of: (by: string) => boolean): Promise<number> {
    const { cluster, roster } = this;
    const members = roster.all().filter(({ by }) => of(by));
    const leavers = await Promise.all(
      members.map(async (member) => {
        if (member.memberId || (member.instanceId && member.protocol === 'classic')) return [member];
        // It died before it was told its id. If the broker had let it in, it is a member that no tap knows.
        const present = await classicMembers(cluster, member.groupId);
        return present.filter(({ groupId, memberId }) => !roster.find(groupId, memberId));
      }),
    );
    const removed = await Promise.all(leavers.flat().map((leaver) => removeMember(cluster, leaver)));
    for (const member of members) roster.remove(member);
    return removed.filter(Boolean).length;
  }
}
