import { DeleteGroups, DescribeGroups, ListGroups } from '../protocol/admin-apis.ts';
import { ErrorCode, isOneOf } from '../protocol/errors.ts';
import { ConsumerGroupHeartbeat, LEAVE_EPOCH, LeaveGroup } from '../protocol/group-apis.ts';
import { OffsetCommit, OffsetFetch } from '../protocol/offset-apis.ts';
import { partitionKey } from '../wire/ledger.ts';
import type { Member } from '../wire/roster.ts';
import { check, type Cluster } from './cluster.ts';

type Leaver = Pick<Member, 'groupId' | 'memberId' | 'instanceId' | 'protocol'>;
type Committer = Pick<Member, 'groupId'> & Partial<Pick<Member, 'memberId' | 'instanceId' | 'generation'>>;

const ALREADY_GONE = [ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.GROUP_ID_NOT_FOUND, ErrorCode.FENCED_INSTANCE_ID];
const NONE = -1;

/** By `partitionKey`. One attempt. */
export async function committedOffsets(cluster: Cluster, groupId: string): Promise<Map<string, number>> {
  const fetched = await cluster.send(await cluster.findCoordinator('group', groupId), OffsetFetch, 7, { groupId });
  check(fetched, ErrorCode.GROUP_ID_NOT_FOUND);
  return new Map(
    fetched.topics.flatMap(({ topic, partitions }) =>
      partitions.map(({ partition, offset, errorCode }) => {
        check({ errorCode });
        return [partitionKey(topic, partition), Math.max(0, offset)] as const;
      }),
    ),
  );
}

/** Commits offset 0. A group with members takes that only in the name of one of them. One attempt. */
export async function commitStart(cluster: Cluster, committer: Committer, topic: string, count: number): Promise<void> {
  const partitions = Array.from({ length: count }, (_, partition) => ({ partition, offset: 0, leaderEpoch: NONE }));
  const request = { generation: NONE, ...committer, topics: [{ topic, partitions }] };
  const { topics } = await cluster.send(
    await cluster.findCoordinator('group', committer.groupId),
    OffsetCommit,
    9,
    request,
  );
  for (const partition of topics.flatMap((answer) => answer.partitions)) check(partition);
}

/** Leaves the group in the member's name. False if it was no longer in it. */
export function removeMember(cluster: Cluster, { groupId, memberId, instanceId, protocol }: Leaver): Promise<boolean> {
  return cluster.persist(`remove a member of ${groupId}`, async () => {
    const node = await cluster.findCoordinator('group', groupId);
    const answer =
      protocol === 'classic'
        ? await cluster
            .send(node, LeaveGroup, 3, { groupId, members: [{ memberId, instanceId }] })
            .then((left) => (left.errorCode ? left : (left.members[0] ?? left)))
        : await cluster.send(node, ConsumerGroupHeartbeat, 0, {
            groupId,
            memberId,
            memberEpoch: LEAVE_EPOCH,
            rebalanceTimeoutMs: NONE,
          });
    check(answer, ...ALREADY_GONE);
    return !answer.errorCode;
  });
}

export function classicMembers(cluster: Cluster, groupId: string): Promise<Leaver[]> {
  return cluster.persist(`describe ${groupId}`, async () => {
    const node = await cluster.findCoordinator('group', groupId);
    const { groups } = await cluster.send(node, DescribeGroups, 2, { groups: [groupId] });
    return groups.flatMap(({ errorCode, members }) => {
      check({ errorCode });
      return members.map(({ memberId }) => ({ groupId, memberId, instanceId: '', protocol: 'classic' }));
    });
  });
}

export function listGroups(cluster: Cluster): Promise<string[]> {
  return cluster.persist('list its groups', async () => {
    const lists = await Promise.all(cluster.nodes.map((node) => cluster.send(node, ListGroups, 2, {})));
    for (const list of lists) check(list);
    return lists.flatMap(({ groups }) => groups.map(({ groupId }) => groupId));
  });
}

/** With its offsets. */
export function deleteGroup(cluster: Cluster, groupId: string): Promise<void> {
  return cluster.persist(`delete ${groupId}`, async () => {
    const node = await cluster.findCoordinator('group', groupId);
    for (const deleted of (await cluster.send(node, DeleteGroups, 1, { groups: [groupId] })).groups) {
      if (isOneOf(deleted.errorCode, ErrorCode.NON_EMPTY_GROUP)) {
        for (const member of await classicMembers(cluster, groupId)) await removeMember(cluster, member);
      }
      check(deleted, ErrorCode.GROUP_ID_NOT_FOUND);
    }
  });
}
