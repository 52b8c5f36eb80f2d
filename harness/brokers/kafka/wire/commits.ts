// Acks: offsets that are committed by themselves, or with a transaction.
import type { Step } from '../../../wire/protocol.ts';
import { EndTxn, InitProducerId, OffsetCommit, TxnOffsetCommit } from '../protocol/offset-apis.ts';
import type { Offsets, Outcomes } from '../protocol/offset-apis.ts';
import { follower, reply } from './follower.ts';
import { commitKey, type Commit, type Ledger } from './ledger.ts';

/**
 * A commit covers again what those that are under way cover, since they may fail. Beyond this many it does not: a client
 * that commits each record without waiting can be thousands ahead of the broker.
 */
const MOST_OVERLAPPING = 16;

function commitsIn({ groupId, topics }: { groupId: string; topics: Offsets }, ledger: Ledger): Commit[] {
  return topics.flatMap(({ topic, partitions }) => {
    ledger.addReader(groupId, topic);
    return partitions.map(({ partition, offset }) => ({ groupId, topic: ledger.nameOf(topic), partition, offset }));
  });
}

/** Each partition of a commit succeeds or fails by itself. */
function accepted(commits: Commit[], outcomes: Outcomes, ledger: Ledger): Commit[] {
  return outcomes.flatMap(({ topic, partitions }) =>
    commits.filter(
      (commit) =>
        commit.topic === ledger.nameOf(topic) &&
        partitions.some(({ partition, errorCode }) => partition === commit.partition && !errorCode),
    ),
  );
}

/** None for a commit that covers nothing new: some clients repeat their offsets on a timer. */
function ackSteps(commits: Commit[], ids: string[], rest: Pick<Step, 'label' | 'transaction'>): Step[] {
  if (ids.length === 0) return [];
  const only = commits.length === 1 ? commits[0] : undefined;
  const facts = only && { facts: { partition: only.partition, offset: only.offset } };
  return [{ kind: 'ack', ids, answered: true, ...facts, ...rest }];
}

const offsetCommit = follower(OffsetCommit, (request, { ledger, committing }) => {
  const commits = commitsIn(request, ledger);
  const ids = ledger.coveredBy(commits, ++committing.underWay > MOST_OVERLAPPING ? committing.offsets : undefined);
  for (const commit of commits) committing.offsets.set(commitKey(commit), Math.max(0, commit.offset));
  const steps = ackSteps(commits, ids, { label: 'commit offsets' });
  return {
    sightings: steps.map((step) => ({ saw: 'step', step })),
    answered({ topics }) {
      if (--committing.underWay === 0) committing.offsets.clear();
      for (const commit of accepted(commits, topics, ledger)) ledger.apply(commit);
      const failed = topics.flatMap(({ partitions }) => partitions).find(({ errorCode }) => errorCode);
      return steps.map((step) => reply(step, failed?.errorCode ?? 0));
    },
  };
});

const initProducerId = follower(InitProducerId, ({ transactionalId, transactionTimeoutMs }, { by, ledger }) => {
  if (transactionalId) {
    ledger.transactionOwners.set(transactionalId, by);
    ledger.endTransaction(by, transactionalId);
    ledger.addTimeout(transactionTimeoutMs);
  }
  return {};
});

const txnOffsetCommit = follower(TxnOffsetCommit, (request, { by, ledger }) => {
  const commits = commitsIn(request, ledger);
  const transaction = ledger.transaction(by, request.transactionalId);
  return { answered: ({ topics }) => void transaction.commits.push(...accepted(commits, topics, ledger)) };
});

const endTxn = follower(EndTxn, ({ transactionalId, committed }, { by, ledger }) => {
  const transaction = ledger.transaction(by, transactionalId);
  const commits = committed ? transaction.commits : [];
  const steps = ackSteps(commits, ledger.coveredBy(commits), { label: 'commit transaction', transaction });
  return {
    sightings: steps.map((step) => ({ saw: 'step', step })),
    answered({ errorCode }) {
      // After an error the client tries again, aborts, or starts anew with InitProducerId.
      if (!errorCode) {
        for (const commit of commits) ledger.apply(commit);
        ledger.endTransaction(by, transactionalId);
      }
      return steps.map((step) => reply(step, errorCode));
    },
  };
});

export const commitFollowers = [offsetCommit, initProducerId, txnOffsetCommit, endTxn];
