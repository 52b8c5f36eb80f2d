import type { RunningService } from '../../../runtime/runtime.ts';
import { within } from '../../../waiting.ts';
import type { BrokerAdmin, BrokerSession, SessionContext } from '../../broker.ts';
import { ADMIN_PORT } from '../service.ts';
import type { KafkaSettings, TopicSettings } from '../settings.ts';
import { Cluster } from './cluster.ts';
import { commitStart, committedOffsets, deleteGroup, listGroups } from './groups.ts';
import { KafkaSession } from './session.ts';
import { checkInService, createTopics, deleteTopics, listTopics } from './topics.ts';
import { hasOpenTransaction, prepareProducerIds } from './transactions.ts';

/** The name of a group and of a transaction that are only asked about. */
const NOBODY = 'ackproof-readiness';

const LAST_DELETE_MS = 5000;

interface Contents {
  groups: string[];
  topics: string[];
}

function topicsToDeclare(settings: KafkaSettings, outputs: string[]): TopicSettings[] {
  const topics = [
    ...outputs.map((name) => ({ name, partitions: 1, config: {} })),
    ...settings.topics,
    ...(settings.declare ? [{ ...settings, name: settings.source }] : []),
  ];
  return [...new Map(topics.map((topic) => [topic.name, topic])).values()];
}

export class KafkaAdmin implements BrokerAdmin<KafkaSettings> {
  private readonly cluster: Cluster;
  /** Deleting is off a trial's path. What it fails to delete is in nobody's way, or is deleted by an exclusive open. */
  private deleting: Promise<void> = Promise.resolve();

  constructor(nodes: RunningService[]) {
    this.cluster = new Cluster(nodes.map((node) => node.address(ADMIN_PORT)));
  }

  async open(settings: KafkaSettings, context: SessionContext): Promise<BrokerSession> {
    const { cluster } = this;
    if (context.exclusive) {
      await this.deleting;
      await this.delete(await this.everything());
    }
    const topics = topicsToDeclare(settings, context.outputs);
    await createTopics(cluster, topics);
    if (settings.declare) {
      await cluster.persist(`set the offsets of ${settings.group}`, () =>
        commitStart(cluster, { groupId: settings.group }, settings.source, settings.partitions),
      );
    }
    return new KafkaSession(cluster, settings, context, async (written) => {
      // A topic that is named after a generated source is this trial's. Others may be in use by another.
      const names = new Set([
        ...topics.map(({ name }) => name),
        ...written.filter((name) => name.includes(settings.source)),
      ]);
      // Listed now, before the next trial adds its own.
      const made = context.exclusive ? await this.everything() : { groups: [settings.group], topics: [...names] };
      this.deleting = Promise.allSettled([this.deleting, this.delete(made)]).then(() => {});
    });
  }

  async recovered(): Promise<void> {
    const { cluster } = this;
    await Promise.all([
      cluster.persist('coordinate groups', () => committedOffsets(cluster, NOBODY)),
      hasOpenTransaction(cluster, NOBODY),
      prepareProducerIds(cluster),
    ]);
    await cluster.persist('serve its topics', () => checkInService(cluster));
  }

  async isEmpty(): Promise<boolean> {
    const { groups, topics } = await this.everything();
    return groups.length + topics.length === 0;
  }

  async close(): Promise<void> {
    // The servers may be a lab that outlives the run, or they may be dead.
    await within(this.deleting, LAST_DELETE_MS);
    this.cluster.close();
  }

  private async everything(): Promise<Contents> {
    const [groups, topics] = await Promise.all([listGroups(this.cluster), listTopics(this.cluster)]);
    return { groups, topics };
  }

  private async delete({ groups, topics }: Contents): Promise<void> {
    await Promise.all([...groups.map((group) => deleteGroup(this.cluster, group)), deleteTopics(this.cluster, topics)]);
  }
}
