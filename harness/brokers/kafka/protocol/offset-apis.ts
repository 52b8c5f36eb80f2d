// A group's offsets, committed by themselves or in a transaction.
import { api } from './api.ts';
import { array, between, int16, int32, int64, int8, nullableArray, nullableString } from './fields.ts';
import { since, string, struct, topicNameOrId, until, type Field } from './fields.ts';

export type Offsets = { topic: string; partitions: { partition: number; offset: number; leaderEpoch: number }[] }[];
export type Outcomes = { topic: string; partitions: { partition: number; errorCode: number }[] }[];

function offsets(firstWithId: number, firstWithEpoch: number): Field<Offsets> {
  const leaderEpoch = since(firstWithEpoch, int32);
  const partition = struct({ partition: int32, offset: int64, leaderEpoch, metadata: string });
  return array(struct({ topic: topicNameOrId(firstWithId), partitions: array(partition) }));
}

function outcomes(firstWithId: number): Field<Outcomes> {
  const partition = struct({ partition: int32, errorCode: int16 });
  return array(struct({ topic: topicNameOrId(firstWithId), partitions: array(partition) }));
}

export const OffsetCommit = api({
  name: 'OffsetCommit',
  key: 8,
  newest: 10,
  flexibleSince: 8,
  request: struct({
    groupId: string,
    generation: since(1, int32),
    memberId: since(1, string),
    instanceId: since(7, nullableString),
    retentionTimeMs: between(2, 4, int64),
    topics: offsets(10, 6),
  }),
  response: struct({ throttleTimeMs: since(3, int32), topics: outcomes(10) }),
});

const askedTopics = nullableArray(struct({ topic: topicNameOrId(10), partitions: array(int32) }));
const committedTopics = array(
  struct({
    topic: topicNameOrId(10),
    partitions: array(
      struct({ partition: int32, offset: int64, leaderEpoch: since(5, int32), metadata: string, errorCode: int16 }),
    ),
  }),
);

/** Up to version 7 it asks about one group, and then about a list of them. */
export const OffsetFetch = api({
  name: 'OffsetFetch',
  key: 9,
  newest: 10,
  flexibleSince: 6,
  request: struct({
    groupId: until(7, string),
    topics: until(7, askedTopics),
    groups: since(
      8,
      array(
        struct({
          groupId: string,
          memberId: since(9, nullableString),
          memberEpoch: since(9, int32),
          topics: askedTopics,
        }),
      ),
    ),
    requireStable: since(7, int8),
  }),
  response: struct({
    throttleTimeMs: since(3, int32),
    topics: until(7, committedTopics),
    errorCode: between(2, 7, int16),
    groups: since(8, array(struct({ groupId: string, topics: committedTopics, errorCode: int16 }))),
  }),
});

export const InitProducerId = api({
  name: 'InitProducerId',
  key: 22,
  newest: 6,
  flexibleSince: 2,
  request: struct({
    transactionalId: nullableString,
    transactionTimeoutMs: int32,
    producerId: since(3, int64),
    producerEpoch: since(3, int16),
    enable2Pc: since(6, int8),
    keepPreparedTxn: since(6, int8),
  }),
  response: struct({
    throttleTimeMs: int32,
    errorCode: int16,
    producerId: int64,
    producerEpoch: int16,
    ongoingTxnProducerId: since(6, int64),
    ongoingTxnProducerEpoch: since(6, int16),
  }),
});

export const TxnOffsetCommit = api({
  name: 'TxnOffsetCommit',
  key: 28,
  newest: 6,
  flexibleSince: 3,
  request: struct({
    transactionalId: string,
    groupId: string,
    producerId: int64,
    producerEpoch: int16,
    generation: since(3, int32),
    memberId: since(3, string),
    instanceId: since(3, nullableString),
    topics: offsets(6, 2),
  }),
  response: struct({ throttleTimeMs: int32, topics: outcomes(6) }),
});

export const EndTxn = api({
  name: 'EndTxn',
  key: 26,
  newest: 5,
  flexibleSince: 3,
  request: struct({ transactionalId: string, producerId: int64, producerEpoch: int16, committed: int8 }),
  response: struct({
    throttleTimeMs: int32,
    errorCode: int16,
    producerId: since(5, int64),
    producerEpoch: since(5, int16),
  }),
});
