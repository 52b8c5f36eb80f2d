// Finding, writing and reading partitions. Checked against common/message/*.json in the kafka-clients jar.
import { api } from './api.ts';
import { array, between, bytes, int16, int32, int64, int8, nullableArray, nullableString } from './fields.ts';
import { since, string, struct, topicNameOrId, uuid } from './fields.ts';

export const READ_COMMITTED = 1;

export const Produce = api({
  name: 'Produce',
  key: 0,
  newest: 13,
  flexibleSince: 9,
  request: struct({
    transactionalId: since(3, nullableString),
    acks: int16,
    timeoutMs: int32,
    topics: array(
      struct({ topic: topicNameOrId(13), partitions: array(struct({ partition: int32, records: bytes })) }),
    ),
  }),
  response: struct({
    topics: array(
      struct({
        topic: topicNameOrId(13),
        partitions: array(
          struct({
            partition: int32,
            errorCode: int16,
            baseOffset: int64,
            logAppendTimeMs: since(2, int64),
            logStartOffset: since(5, int64),
            recordErrors: since(8, array(struct({ batchIndex: int32, message: string }))),
            errorMessage: since(8, string),
          }),
        ),
      }),
    ),
    throttleTimeMs: since(1, int32),
  }),
});

export const Fetch = api({
  name: 'Fetch',
  key: 1,
  newest: 18,
  flexibleSince: 12,
  request: struct({
    replicaId: between(0, 14, int32),
    maxWaitMs: int32,
    minBytes: int32,
    maxBytes: since(3, int32),
    isolationLevel: since(4, int8),
    sessionId: since(7, int32),
    sessionEpoch: since(7, int32),
    topics: array(
      struct({
        topic: topicNameOrId(13),
        partitions: array(
          struct({
            partition: int32,
            currentLeaderEpoch: since(9, int32),
            fetchOffset: int64,
            lastFetchedEpoch: since(12, int32),
            logStartOffset: since(5, int64),
            partitionMaxBytes: int32,
          }),
        ),
      }),
    ),
    forgottenTopics: since(7, array(struct({ topic: topicNameOrId(13), partitions: array(int32) }))),
    rackId: since(11, string),
  }),
  response: struct({
    throttleTimeMs: since(1, int32),
    errorCode: since(7, int16),
    sessionId: since(7, int32),
    topics: array(
      struct({
        topic: topicNameOrId(13),
        partitions: array(
          struct({
            partition: int32,
            errorCode: int16,
            highWatermark: int64,
            lastStableOffset: since(4, int64),
            logStartOffset: since(5, int64),
            abortedTransactions: since(4, array(struct({ producerId: int64, firstOffset: int64 }))),
            preferredReadReplica: since(11, int32),
            records: bytes,
          }),
        ),
      }),
    ),
  }),
});

export const ListOffsets = api({
  name: 'ListOffsets',
  key: 2,
  newest: 11,
  flexibleSince: 6,
  request: struct({
    replicaId: int32,
    isolationLevel: since(2, int8),
    topics: array(
      struct({
        topic: string,
        partitions: array(struct({ partition: int32, currentLeaderEpoch: since(4, int32), timestamp: int64 })),
      }),
    ),
    timeoutMs: since(10, int32),
  }),
  response: struct({
    throttleTimeMs: since(2, int32),
    topics: array(
      struct({
        topic: string,
        partitions: array(
          struct({ partition: int32, errorCode: int16, timestamp: int64, offset: int64, leaderEpoch: since(4, int32) }),
        ),
      }),
    ),
  }),
});

export const Metadata = api({
  name: 'Metadata',
  key: 3,
  newest: 13,
  flexibleSince: 9,
  request: struct({
    topics: nullableArray(struct({ topicId: since(10, uuid), topic: string })),
    allowAutoTopicCreation: since(4, int8),
    includeClusterAuthorizedOperations: between(8, 10, int8),
    includeTopicAuthorizedOperations: since(8, int8),
  }),
  response: struct({
    throttleTimeMs: since(3, int32),
    brokers: array(struct({ nodeId: int32, host: string, port: int32, rack: since(1, string) })),
    clusterId: since(2, string),
    controllerId: since(1, int32),
    topics: array(
      struct({
        errorCode: int16,
        topic: string,
        topicId: since(10, uuid),
        isInternal: since(1, int8),
        partitions: array(
          struct({
            errorCode: int16,
            partition: int32,
            leaderId: int32,
            leaderEpoch: since(7, int32),
            replicaNodes: array(int32),
            isrNodes: array(int32),
            offlineReplicas: since(5, array(int32)),
          }),
        ),
        topicAuthorizedOperations: since(8, int32),
      }),
    ),
    clusterAuthorizedOperations: between(8, 10, int32),
    errorCode: since(13, int16),
  }),
});
