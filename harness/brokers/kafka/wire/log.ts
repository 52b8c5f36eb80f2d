// Publishes and deliveries.
import type { Sighting, Step } from '../../../wire/protocol.ts';
import { Fetch, Metadata, Produce } from '../protocol/log-apis.ts';
import { idsIn, producedRecords, visitFetched, type FetchedPartition } from '../protocol/records.ts';
import { follower, reply, type Link, type Position } from './follower.ts';
import { partitionKey } from './ledger.ts';

const metadata = follower(Metadata, (_request, { ledger }) => ({
  answered({ topics }) {
    for (const { topicId, topic, errorCode } of topics) if (topicId && !errorCode) ledger.nameTopic(topicId, topic);
  },
}));

const produce = follower(Produce, ({ transactionalId, acks, topics }, { by, ledger }) => {
  const answered = acks !== 0;
  const within = transactionalId ? { transaction: ledger.transaction(by, transactionalId) } : {};
  const steps = new Map<string, Step[]>();
  for (const { topic: nameOrId, partitions } of topics) {
    const topic = ledger.nameOf(nameOrId);
    ledger.written.add(topic);
    if (transactionalId) ledger.transactional.add(topic);
    for (const { partition, records } of partitions) {
      const facts = { partition, acks: acks < 0 ? 'all' : acks, ...(transactionalId && { transactionalId }) };
      const publishes = Array.from(producedRecords(records), (record): Step => {
        return { kind: 'publish', label: topic, ids: idsIn(record, ledger.findIds), answered, facts, ...within };
      });
      steps.set(partitionKey(topic, partition), publishes);
    }
  }
  const sightings = [...steps.values()].flat().map((step): Sighting => ({ saw: 'step', step }));
  if (!answered) return { sightings };
  return {
    sightings,
    answered: (response) =>
      response.topics.flatMap(({ topic: nameOrId, partitions }) =>
        partitions.flatMap(({ partition, errorCode, baseOffset }) => {
          const topic = ledger.nameOf(nameOrId);
          return (steps.get(partitionKey(topic, partition)) ?? []).map((step, index) => {
            if (!errorCode) ledger.place(topic, partition, baseOffset + index, step.ids[0]);
            return reply(step, errorCode);
          });
        }),
      ),
  };
});

function deliveries(fetched: FetchedPartition, { topic, partition, offset }: Position, { ledger }: Link): Sighting[] {
  const sightings: Sighting[] = [];
  visitFetched(fetched, offset, (record) => {
    const [id] = idsIn(record, ledger.findIds);
    ledger.place(topic, partition, record.offset, id);
    if (id === undefined) return;
    const facts = { partition, offset: record.offset };
    sightings.push({ saw: 'step', step: { kind: 'deliver', label: topic, ids: [id], answered: false, facts } });
  });
  return sightings;
}

const fetch = follower(Fetch, ({ topics }, link) => {
  const { by, ledger, roster, positions } = link;
  for (const { topic: nameOrId, partitions } of topics) {
    const topic = ledger.nameOf(nameOrId);
    for (const { partition, fetchOffset: offset } of partitions) {
      positions.set(partitionKey(topic, partition), { topic, partition, offset });
    }
  }
  roster.addFetch(by, positions.values());
  const asked = new Map(positions);
  return {
    answered: (response) =>
      response.topics.flatMap(({ topic: nameOrId, partitions }) =>
        partitions.flatMap((fetched) => {
          const { partition } = fetched;
          const topic = ledger.nameOf(nameOrId);
          return deliveries(
            fetched,
            asked.get(partitionKey(topic, partition)) ?? { topic, partition, offset: 0 },
            link,
          );
        }),
      ),
  };
});

export const logFollowers = [metadata, produce, fetch];
