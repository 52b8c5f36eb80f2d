// Group membership, in the classic protocol and in the consumer protocol of KIP-848.
import { api, CLASSIC } from './api.ts';
import { array, bytes, int16, int32, int8, nullableArray, nullableString, optional } from './fields.ts';
import { since, string, struct, until, uuid, type ValueOf } from './fields.ts';
import { Reader } from './reader.ts';

export const JoinGroup = api({
  name: 'JoinGroup',
  key: 11,
  newest: 9,
  flexibleSince: 6,
  request: struct({
    groupId: string,
    sessionTimeoutMs: int32,
    rebalanceTimeoutMs: since(1, int32),
    memberId: string,
    instanceId: since(5, nullableString),
    protocolType: string,
    protocols: array(struct({ name: string, metadata: bytes })),
    reason: since(8, nullableString),
  }),
  response: struct({
    throttleTimeMs: since(2, int32),
    errorCode: int16,
    generation: int32,
    protocolType: since(7, string),
    protocolName: string,
    leader: string,
    skipAssignment: since(9, int8),
    memberId: string,
    members: array(struct({ memberId: string, instanceId: since(5, string), metadata: bytes })),
  }),
});

export const SyncGroup = api({
  name: 'SyncGroup',
  key: 14,
  newest: 5,
  flexibleSince: 4,
  request: struct({
    groupId: string,
    generation: int32,
    memberId: string,
    instanceId: since(3, nullableString),
    protocolType: since(5, nullableString),
    protocolName: since(5, nullableString),
    assignments: array(struct({ memberId: string, assignment: bytes })),
  }),
  response: struct({
    throttleTimeMs: since(1, int32),
    errorCode: int16,
    protocolType: since(5, string),
    protocolName: since(5, string),
    assignment: bytes,
  }),
});

export const Heartbeat = api({
  name: 'Heartbeat',
  key: 12,
  newest: 4,
  flexibleSince: 4,
  request: struct({ groupId: string, generation: int32, memberId: string, instanceId: since(3, nullableString) }),
  response: struct({ throttleTimeMs: since(1, int32), errorCode: int16 }),
});

export const LeaveGroup = api({
  name: 'LeaveGroup',
  key: 13,
  newest: 5,
  flexibleSince: 4,
  request: struct({
    groupId: string,
    memberId: until(2, string),
    members: since(
      3,
      array(struct({ memberId: string, instanceId: nullableString, reason: since(5, nullableString) })),
    ),
  }),
  response: struct({
    throttleTimeMs: since(1, int32),
    errorCode: int16,
    members: since(3, array(struct({ memberId: string, instanceId: string, errorCode: int16 }))),
  }),
});

/** The epoch with which a member of the consumer protocol leaves for good. */
export const LEAVE_EPOCH = -1;

const partitionsByTopicId = struct({ topic: uuid, partitions: array(int32) });

export const ConsumerGroupHeartbeat = api({
  name: 'ConsumerGroupHeartbeat',
  key: 68,
  newest: 1,
  flexibleSince: 0,
  request: struct({
    groupId: string,
    memberId: string,
    memberEpoch: int32,
    instanceId: nullableString,
    rackId: nullableString,
    rebalanceTimeoutMs: int32,
    subscribedTopicNames: nullableArray(string),
    subscribedTopicRegex: since(1, nullableString),
    serverAssignor: nullableString,
    topics: nullableArray(partitionsByTopicId),
  }),
  response: struct({
    throttleTimeMs: int32,
    errorCode: int16,
    errorMessage: string,
    memberId: string,
    memberEpoch: int32,
    heartbeatIntervalMs: int32,
    assignment: optional(struct({ topics: array(partitionsByTopicId) })),
  }),
});

const assignment = struct({ version: int16, topics: array(struct({ topic: string, partitions: array(int32) })) });

export type Assignment = ValueOf<typeof assignment>['topics'];

/** What the leader of a classic consumer group gave a member. */
export function readAssignment(encoded: Buffer): Assignment {
  return encoded.length === 0 ? [] : assignment.read(new Reader(encoded), CLASSIC).topics;
}
