import { CreateTopics, DeleteTopics } from '../protocol/admin-apis.ts';
import { ErrorCode, errorName, isOneOf } from '../protocol/errors.ts';
import type { TopicSettings } from '../settings.ts';
import { check, Refused, type Cluster, type ClusterView } from './cluster.ts';
import { logOffset } from './partitions.ts';

const CONTROLLER_TIMEOUT_MS = 4000;

const BAD_TOPIC = [
  ErrorCode.INVALID_TOPIC_EXCEPTION,
  ErrorCode.INVALID_PARTITIONS,
  ErrorCode.INVALID_CONFIG,
  ErrorCode.INVALID_REQUEST,
];

const everyView = (cluster: Cluster, topics?: string[]): Promise<ClusterView[]> =>
  Promise.all(cluster.nodes.map((node) => cluster.viewOf(node, topics)));

/** Throws unless each node sees all nodes and these topics (or all), with every replica in sync and a leader at work. */
export async function checkInService(cluster: Cluster, names?: string[]): Promise<void> {
  const views = await everyView(cluster, names);
  if (views.some(({ brokers }) => brokers.length < cluster.nodes.length)) throw new Error('a node is missing');
  const checks = views.flatMap(({ topics }) =>
    topics.flatMap(({ topic, partitions, errorCode }) => {
      check({ errorCode });
      return partitions.map(({ partition, leaderId, replicaNodes, isrNodes }) => {
        if (isrNodes.length < replicaNodes.length) throw new Error(`a replica of ${topic} is not in sync`);
        return { topic, partition, leaderId };
      });
    }),
  );
  await Promise.all(checks.map((partition) => logOffset(cluster, partition, 'end')));
}

export async function createTopics(cluster: Cluster, wanted: TopicSettings[]): Promise<void> {
  if (wanted.length === 0) return;
  const names = wanted.map(({ name }) => name);
  const topics = wanted.map(({ name, partitions, replication, config }) => ({
    topic: name,
    partitions,
    replicationFactor: replication ?? cluster.nodes.length,
    configs: Object.entries(config).map(([name, value]) => ({ name, value })),
  }));
  await cluster.persist(`create ${names.join(', ')}`, async () => {
    const created = await cluster.send(0, CreateTopics, 4, { topics, timeoutMs: CONTROLLER_TIMEOUT_MS });
    for (const { errorCode, errorMessage } of created.topics) {
      if (isOneOf(errorCode, ...BAD_TOPIC)) throw new Refused(errorMessage || errorName(errorCode));
      check({ errorCode }, ErrorCode.TOPIC_ALREADY_EXISTS);
    }
  });
  await cluster.persist(`serve ${names.join(', ')}`, () => checkInService(cluster, names));
}

export async function listTopics(cluster: Cluster): Promise<string[]> {
  const views = await cluster.persist('list its topics', () => everyView(cluster));
  const topics = views.flatMap((view) => view.topics).filter(({ isInternal }) => !isInternal);
  return [...new Set(topics.map(({ topic }) => topic))];
}

/** Waits until no node knows them: a broker drops a deleted topic's offsets by name, and must do so before it is back. */
export async function deleteTopics(cluster: Cluster, topics: string[]): Promise<void> {
  if (topics.length === 0) return;
  await cluster.persist('delete topics', async () => {
    const deleted = await cluster.send(0, DeleteTopics, 3, { topics, timeoutMs: CONTROLLER_TIMEOUT_MS });
    for (const topic of deleted.topics) check(topic, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
    const known = (await everyView(cluster, topics)).flatMap((view) => view.topics);
    if (known.some(({ partitions }) => partitions.length > 0)) throw new Error('a node still has one');
  });
}
