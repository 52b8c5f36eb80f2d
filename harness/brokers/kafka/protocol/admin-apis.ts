// Requests that only the admin side sends, each described in the one version in which it is sent.
import { api } from './api.ts';
import { array, bytes, int16, int32, int64, int8, string, struct } from './fields.ts';

export const FindCoordinator = api({
  name: 'FindCoordinator',
  key: 10,
  newest: 2,
  flexibleSince: 3,
  request: struct({ key: string, keyType: int8 }),
  response: struct({ throttleTimeMs: int32, errorCode: int16, errorMessage: string, nodeId: int32 }),
});

export const CreateTopics = api({
  name: 'CreateTopics',
  key: 19,
  newest: 4,
  flexibleSince: 5,
  request: struct({
    topics: array(
      struct({
        topic: string,
        partitions: int32,
        replicationFactor: int16,
        assignments: array(struct({ partition: int32, brokerIds: array(int32) })),
        configs: array(struct({ name: string, value: string })),
      }),
    ),
    timeoutMs: int32,
    validateOnly: int8,
  }),
  response: struct({
    throttleTimeMs: int32,
    topics: array(struct({ topic: string, errorCode: int16, errorMessage: string })),
  }),
});

export const DeleteTopics = api({
  name: 'DeleteTopics',
  key: 20,
  newest: 3,
  flexibleSince: 4,
  request: struct({ topics: array(string), timeoutMs: int32 }),
  response: struct({ throttleTimeMs: int32, topics: array(struct({ topic: string, errorCode: int16 })) }),
});

export const ListGroups = api({
  name: 'ListGroups',
  key: 16,
  newest: 2,
  flexibleSince: 3,
  request: struct({}),
  response: struct({
    throttleTimeMs: int32,
    errorCode: int16,
    groups: array(struct({ groupId: string, protocolType: string })),
  }),
});

export const DescribeGroups = api({
  name: 'DescribeGroups',
  key: 15,
  newest: 2,
  flexibleSince: 5,
  request: struct({ groups: array(string) }),
  response: struct({
    throttleTimeMs: int32,
    groups: array(
      struct({
        errorCode: int16,
        groupId: string,
        state: string,
        protocolType: string,
        protocol: string,
        members: array(
          struct({ memberId: string, clientId: string, clientHost: string, metadata: bytes, assignment: bytes }),
        ),
      }),
    ),
  }),
});

export const DeleteGroups = api({
  name: 'DeleteGroups',
  key: 42,
  newest: 1,
  flexibleSince: 2,
  request: struct({ groups: array(string) }),
  response: struct({ throttleTimeMs: int32, groups: array(struct({ groupId: string, errorCode: int16 })) }),
});

export const DescribeTransactions = api({
  name: 'DescribeTransactions',
  key: 65,
  newest: 0,
  flexibleSince: 0,
  request: struct({ transactionalIds: array(string) }),
  response: struct({
    throttleTimeMs: int32,
    transactions: array(
      struct({
        errorCode: int16,
        transactionalId: string,
        state: string,
        timeoutMs: int32,
        startTimeMs: int64,
        producerId: int64,
        producerEpoch: int16,
        topics: array(struct({ topic: string, partitions: array(int32) })),
      }),
    ),
  }),
});
