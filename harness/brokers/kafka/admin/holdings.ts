// What the broker holds for one trial: records that are owed, dead letters and outputs.
import type { Facts } from '../../../history/events.ts';
import type { Backlog, Remains } from '../../broker.ts';
import { idsIn } from '../protocol/records.ts';
import type { KafkaSettings } from '../settings.ts';
import { partitionKey, type Ledger } from '../wire/ledger.ts';
import type { Cluster } from './cluster.ts';
import { committedOffsets } from './groups.ts';
import { logOffset, partitionsOf, readCommitted, type Partition } from './partitions.ts';

interface Standing extends Partition {
  role: 'consumed' | 'dead-letters';
  /** Of the group that is furthest behind. For dead letters, 0. */
  committed: number;
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

/** Each method is one attempt. */
export class Holdings {
  constructor(
    private readonly cluster: Cluster,
    private readonly settings: KafkaSettings,
    private readonly outputs: string[],
    private readonly ledger: Ledger,
  ) {}

  async backlog(): Promise<Backlog> {
    const counted = await Promise.all(
      (await this.standings()).map(async (of) => ({ of, count: await this.count(of) })),
    );
    const consumed = counted.filter(({ of }) => of.role === 'consumed');
    const name = ({ topic, partition }: Partition): string =>
      topic === this.settings.source ? String(partition) : partitionKey(topic, partition);
    const owed = sum(consumed.map(({ count }) => count));
    return {
      owed,
      partitions: Object.fromEntries(consumed.map(({ of, count }) => [name(of), count])),
      deadLetters: sum(counted.map(({ count }) => count)) - owed,
    };
  }

  async remains(): Promise<Remains> {
    const read = async (of: Standing): Promise<Remains> => {
      const { topic, partition, committed, role } = of;
      const found = await this.read(of, committed);
      const facts: Facts = { topic, partition, endOffset: await logOffset(this.cluster, of, 'end') };
      if (role === 'dead-letters') return { owed: [], deadLetters: found, state: [{ facts }] };
      const state = [{ facts: { ...facts, committed, lag: found.length } }];
      return { owed: found.map(({ id }) => id), deadLetters: [], state };
    };
    const parts = await Promise.all((await this.standings()).map(read));
    return {
      owed: [...new Set(parts.flatMap(({ owed }) => owed))],
      deadLetters: parts.flatMap(({ deadLetters }) => deadLetters),
      state: parts.flatMap(({ state }) => state),
    };
  }

  /** Partition after partition, since Kafka has no order between them. */
  async output(topic: string): Promise<string[]> {
    const partitions = await partitionsOf(this.cluster, [topic]);
    return (await Promise.all(partitions.map((of) => this.read(of, 0)))).flat().map(({ id }) => id);
  }

  private read(of: Partition, from: number): Promise<{ id: string; facts: Facts }[]> {
    const { topic, partition } = of;
    return readCommitted(this.cluster, of, from, (record) =>
      idsIn(record, this.ledger.findIds).map((id) => ({ id, facts: { topic, partition, offset: record.offset } })),
    );
  }

  private async count(of: Standing): Promise<number> {
    const end = await logOffset(this.cluster, of, 'end');
    if (end <= of.committed) return 0;
    // Markers and aborted records take up offsets too.
    if (this.ledger.transactional.has(of.topic)) return (await this.read(of, of.committed)).length;
    return Math.max(0, end - Math.max(of.committed, await logOffset(this.cluster, of, 'start')));
  }

  /** The groups to which a topic's records are owed. A topic that nobody reads holds dead letters. */
  private groupsOf(topic: string): string[] {
    const { source, group, topics } = this.settings;
    if (topics.some(({ name, deadLetters }) => deadLetters && name === topic)) return [];
    const seen = this.ledger.groupsReading(topic);
    return seen.length === 0 && topic === source ? [group] : seen;
  }

  private async standings(): Promise<Standing[]> {
    const written = [...this.ledger.written].filter((topic) => !this.outputs.includes(topic));
    const topics = [...new Set([this.settings.source, ...written])];
    const groupsByTopic = new Map(topics.map((topic) => [topic, this.groupsOf(topic)]));
    const offsetsOf = async (group: string) => [group, await committedOffsets(this.cluster, group)] as const;
    const [partitions, offsets] = await Promise.all([
      partitionsOf(this.cluster, topics),
      Promise.all([...new Set([...groupsByTopic.values()].flat())].map(offsetsOf)).then((pairs) => new Map(pairs)),
    ]);
    return partitions.map((of) => {
      const groups = groupsByTopic.get(of.topic) ?? [];
      if (groups.length === 0) return { ...of, role: 'dead-letters', committed: 0 };
      const committed = groups.map((group) => offsets.get(group)?.get(partitionKey(of.topic, of.partition)) ?? 0);
      return { ...of, role: 'consumed', committed: Math.min(...committed) };
    });
  }
}
