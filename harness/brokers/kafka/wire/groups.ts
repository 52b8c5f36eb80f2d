// Members that join, are assigned partitions, and leave.
import type { Sighting } from '../../../wire/protocol.ts';
import { ErrorCode, isOneOf } from '../protocol/errors.ts';
import { ConsumerGroupHeartbeat, Heartbeat, JoinGroup, LEAVE_EPOCH, LeaveGroup } from '../protocol/group-apis.ts';
import { readAssignment, SyncGroup, type Assignment } from '../protocol/group-apis.ts';
import { follower, type Link } from './follower.ts';
import type { Member } from './roster.ts';

interface Share {
  by: string;
  assignment?: Assignment;
}

/** Its `assignment` reads `consumer-1.1: payments[0,2]; consumer-2.1: payments[1]`. */
function rebalance(group: string, generation: number, shares: Share[], { ledger }: Link): Sighting {
  const described = shares.map(({ by, assignment = [] }) => {
    const topics = assignment.map(({ topic, partitions }) => `${ledger.nameOf(topic)}[${partitions.join()}]`);
    return `${by}: ${topics.join(' ') || 'nothing'}`;
  });
  const facts = { group, generation, members: shares.length, assignment: described.sort().join('; ') };
  return { saw: 'note', note: 'rebalance', facts };
}

/** The broker has thrown the member out, as when its session ran out. */
function expelled(member: Member | undefined, errorCode: number, { roster }: Link): void {
  if (isOneOf(errorCode, ErrorCode.UNKNOWN_MEMBER_ID, ErrorCode.FENCED_INSTANCE_ID)) roster.remove(member);
}

const joinGroup = follower(JoinGroup, ({ groupId, memberId, instanceId, sessionTimeoutMs, protocolType }, link) => {
  link.ledger.addTimeout(sessionTimeoutMs);
  const member = link.roster.enrol({ by: link.by, groupId, memberId, instanceId, protocol: 'classic', heardOn: link });
  member.joining = member.assignsPartitions = protocolType === 'consumer';
  return {
    answered(response) {
      // The id may come with MEMBER_ID_REQUIRED. From then on the group waits for this member, too.
      member.memberId ||= response.memberId;
      member.leads = response.members.map(({ memberId }) => memberId);
      if (!member.memberId) link.roster.remove(member);
      expelled(member, response.errorCode, link);
    },
  };
});

const syncGroup = follower(SyncGroup, ({ groupId, generation, memberId, assignments }, link) => {
  const { ledger, roster } = link;
  const member = roster.find(groupId, memberId);
  if (!member?.assignsPartitions) return {};
  // Only the leader's request has assignments, and it may leave out the members that get nothing.
  const shares = (member.leads ?? []).map((led) => ({
    by: roster.find(groupId, led)?.by ?? led,
    assignment: assignments.flatMap((share) => (share.memberId === led ? readAssignment(share.assignment) : [])),
  }));
  for (const { topic } of shares.flatMap(({ assignment }) => assignment)) ledger.addReader(groupId, topic);
  return {
    answered({ errorCode, assignment }) {
      if (errorCode) return expelled(member, errorCode, link);
      roster.assign(member, generation, readAssignment(assignment));
      return shares.length > 0 ? [rebalance(groupId, generation, shares, link)] : [];
    },
  };
});

const heartbeat = follower(Heartbeat, ({ groupId, generation, memberId }, link) => ({
  answered({ errorCode }) {
    expelled(link.roster.find(groupId, memberId), errorCode, link);
    if (!isOneOf(errorCode, ErrorCode.REBALANCE_IN_PROGRESS)) return;
    return [{ saw: 'note', note: 'rebalancing', facts: { group: groupId, generation } }];
  },
}));

const leaveGroup = follower(LeaveGroup, ({ groupId, memberId, members }, { roster }) => ({
  answered({ errorCode }) {
    if (errorCode) return;
    for (const leaver of [{ memberId }, ...members]) roster.remove(roster.find(groupId, leaver.memberId));
  },
}));

const consumerGroupHeartbeat = follower(ConsumerGroupHeartbeat, (request, link) => {
  const { groupId, memberId, instanceId, memberEpoch } = request;
  const { by, roster } = link;
  const member = roster.enrol({ by, groupId, memberId, instanceId, protocol: 'consumer', heardOn: link });
  return {
    answered(response) {
      member.memberId ||= response.memberId;
      if (response.errorCode) return expelled(member, response.errorCode, link);
      if (memberEpoch === LEAVE_EPOCH) return roster.remove(member);
      if (!response.assignment) return;
      roster.assign(member, response.memberEpoch, response.assignment.topics);
      // Here the broker tells each member only its own share, so the whole is put together from those still heard.
      const shares = roster.all().filter((other) => other.groupId === groupId && other.heardOn.open);
      return [rebalance(groupId, response.memberEpoch, shares, link)];
    },
  };
});

export const groupFollowers = [joinGroup, syncGroup, heartbeat, leaveGroup, consumerGroupHeartbeat];
