// Reads partitions straight from their leaders. Each function is one attempt.
import { ErrorCode, isOneOf } from '../protocol/errors.ts';
import { Fetch, ListOffsets, READ_COMMITTED } from '../protocol/log-apis.ts';
import { visitFetched, type KafkaRecord } from '../protocol/records.ts';
import { check, type Cluster } from './cluster.ts';

export interface Partition {
  topic: string;
  partition: number;
  leaderId: number;
}

/** The replica id of anyone who is not a broker. */
const CLIENT = -1;
const TIMESTAMPS = { start: -2, end: -1 };
const FETCH_BYTES = 4 * 1024 * 1024;

/** A topic that does not exist has none. */
export async function partitionsOf(cluster: Cluster, names: string[]): Promise<Partition[]> {
  if (names.length === 0) return [];
  const { topics } = await cluster.view(names);
  return topics
    .filter(({ errorCode }) => !isOneOf(errorCode, ErrorCode.UNKNOWN_TOPIC_OR_PARTITION))
    .flatMap(({ topic, errorCode, partitions }) => {
      check({ errorCode });
      return partitions.map(({ partition, leaderId }) => ({ topic, partition, leaderId }));
    })
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition);
}

function onlyPartition<T extends { errorCode: number }>({ topics }: { topics: { partitions: T[] }[] }): T {
  const answer = topics[0]?.partitions[0];
  if (!answer) throw new Error('the answer names no partition');
  check(answer);
  return answer;
}

/** Its `end` is the high watermark. */
export async function logOffset(cluster: Cluster, of: Partition, which: keyof typeof TIMESTAMPS): Promise<number> {
  const topics = [{ topic: of.topic, partitions: [{ partition: of.partition, timestamp: TIMESTAMPS[which] }] }];
  return onlyPartition(await cluster.send(of.leaderId, ListOffsets, 2, { replicaId: CLIENT, topics })).offset;
}

/** What a read_committed consumer would get from `offset` on. */
export async function readCommitted<T>(
  cluster: Cluster,
  of: Partition,
  offset: number,
  keep: (record: KafkaRecord) => T[],
): Promise<T[]> {
  const kept: T[] = [];
  let fetchOffset = Math.max(offset, await logOffset(cluster, of, 'start'));
  for (let end = await logOffset(cluster, of, 'end'); fetchOffset < end;) {
    const partitions = [{ partition: of.partition, fetchOffset, partitionMaxBytes: FETCH_BYTES }];
    const topics = [{ topic: of.topic, partitions }];
    const request = { replicaId: CLIENT, maxBytes: FETCH_BYTES, isolationLevel: READ_COMMITTED, topics };
    const fetched = onlyPartition(await cluster.send(of.leaderId, Fetch, 4, request));
    const next = visitFetched(fetched, fetchOffset, (record) => {
      for (const item of keep(record)) kept.push(item);
    });
    end = Math.min(end, fetched.lastStableOffset);
    if (next === fetchOffset && next < end) throw new Error(`nothing could be read at offset ${next}`);
    fetchOffset = next;
  }
  return kept;
}
