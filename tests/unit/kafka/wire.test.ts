import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { requestHeader, writeRequest } from '../../../harness/brokers/kafka/protocol/api.ts';
import { ErrorCode } from '../../../harness/brokers/kafka/protocol/errors.ts';
import { Fetch } from '../../../harness/brokers/kafka/protocol/log-apis.ts';
import { OffsetCommit } from '../../../harness/brokers/kafka/protocol/offset-apis.ts';
import { KafkaConversation } from '../../../harness/brokers/kafka/wire/conversation.ts';
import { Ledger } from '../../../harness/brokers/kafka/wire/ledger.ts';
import { Roster } from '../../../harness/brokers/kafka/wire/roster.ts';
import { findIds, id } from '../../support/broker-bench.ts';
import { expectSameHoweverSplit, replay } from '../../support/conversation.ts';

function startTrial(partitions = 1) {
  const ledger = new Ledger(findIds);
  const roster = new Roster(ledger, { topic: 'payments', partitions }, () => {});
  return { ledger, roster, converse: (by = 'client') => new KafkaConversation(by, ledger, roster) };
}

/** What the client did is told in fixtures/kafka/record.ts. */
function recording(name) {
  const frames = JSON.parse(gunzipSync(readFileSync(new URL(`../../fixtures/kafka/${name}.json.gz`, import.meta.url))));
  return frames.map(({ hex, ...frame }) => ({ ...frame, bytes: Buffer.from(hex, 'hex') }));
}

function follow(frames, trial = startTrial()) {
  const conversations = [];
  return frames.flatMap(({ connection, direction, bytes }) =>
    (conversations[connection] ??= trial.converse()).read(direction, bytes),
  );
}

const stepsOf = (sightings, kind) =>
  sightings.filter(({ saw, step }) => saw === 'step' && step.kind === kind).map(({ step }) => step);

describe.each(['librdkafka-classic', 'librdkafka-consumer', 'java-classic', 'java-consumer'])('%s', (name) => {
  const frames = recording(name);
  const trial = startTrial();
  const sightings = follow(frames, trial);

  test('every record that it writes is a publish, whatever its compression', () => {
    const publishes = stepsOf(sightings, 'publish');
    expect(publishes.map(({ label, ids }) => `${label} ${ids}`)).toEqual([
      ...[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].map((seq) => `payments ${id(seq)}`),
      'out id-004',
      'out id-005',
    ]);
    expect(publishes.filter(({ answered }) => !answered).map(({ ids }) => ids)).toEqual([['id-009']]);
  });

  test('it is delivered neither an aborted record, nor one below its position, nor a part of a batch', () => {
    expect(stepsOf(sightings, 'deliver').map(({ ids, facts }) => `${ids}@${facts.partition}:${facts.offset}`)).toEqual([
      ...[1, 2, 3, 4, 5, 6, 7, 8, 9].map((seq) => `${id(seq)}@0:${seq - 1}`),
      'id-011@0:11',
      'id-008@0:7',
      'id-009@0:8',
      'id-011@0:11',
    ]);
  });

  test('an ack covers what is new, and offsets in a transaction count only when it commits', () => {
    const acks = stepsOf(sightings, 'ack');
    expect(acks.map(({ label, ids }) => `${label}: ${ids}`)).toEqual([
      'commit offsets: id-001',
      'commit offsets: id-002,id-003',
      'commit transaction: id-004,id-005',
    ]);
    const [aborted, committed] = stepsOf(sightings, 'publish').slice(-2);
    expect(acks[2].transaction).toBe(committed.transaction);
    expect(acks[2].transaction).not.toBe(aborted.transaction);
  });

  test('each step that is answered gets one reply', () => {
    const answered = sightings.filter(({ saw, step }) => saw === 'step' && step.answered);
    expect(sightings.filter(({ saw }) => saw === 'reply')).toEqual(
      answered.map(({ step }) => ({ saw: 'reply', step })),
    );
  });

  test('it is subscribed after its assignment and before its first delivery, and leaves at the end', () => {
    const story = sightings.map(({ saw, step, facts }) => facts?.assignment ?? step?.kind ?? saw);
    const milestones = ['client: payments[0]', 'subscribed', 'deliver'];
    expect([...new Set(story)].filter((sighting) => milestones.includes(sighting))).toEqual(milestones);
    expect(story).not.toContain('unsupported');
    expect(trial.roster.all()).toEqual([]);
    expect(trial.ledger.groupsReading('payments')).toEqual(['billing']);
  });

  test('the sightings are the same however the bytes are split', () => {
    const connections = [];
    for (const frame of frames) (connections[frame.connection] ??= []).push(frame);
    expectSameHoweverSplit(() => startTrial().converse, connections);
  });

  test('a damaged frame never throws', () => {
    const damage = fc.record({ frame: fc.nat(frames.length - 1), at: fc.nat(), byte: fc.nat(255) });
    fc.assert(
      fc.property(damage, ({ frame, at, byte }) => {
        const bytes = Buffer.from(frames[frame].bytes);
        bytes[at % bytes.length] = byte;
        expect(() => follow(frames.with(frame, { ...frames[frame], bytes }))).not.toThrow();
      }),
      { seed: 1, numRuns: 100 },
    );
  });
});

test('the recordings have flexible versions and topic ids', () => {
  const versions = (name, api) =>
    recording(name)
      .map(({ direction, bytes }) => direction === 'up' && requestHeader(bytes))
      .filter((header) => header?.key === api.key)
      .map(({ version }) => version);
  expect(Math.min(...versions('librdkafka-classic', Fetch))).toBeGreaterThanOrEqual(13);
  expect(versions('java-consumer', OffsetCommit)).toContain(10);
});

describe('commits', () => {
  function consumerOf(count) {
    const { ledger, converse } = startTrial();
    for (let seq = 1; seq <= count; seq++) ledger.place('payments', 0, seq - 1, id(seq));
    const conversation = converse();
    return (offset, errorCode) => {
      const topics = [{ topic: 'payments', partitions: [{ partition: 0, offset, errorCode }] }];
      const sightings = [...conversation.read('up', writeRequest(OffsetCommit, 5, 0, { groupId: 'billing', topics }))];
      if (errorCode !== undefined) {
        const body = OffsetCommit.response.write({ topics }, { version: 5, flexible: false });
        sightings.push(...conversation.read('down', Buffer.concat([Buffer.alloc(8), ...body])));
      }
      return sightings.map(({ saw, step, error }) => (saw === 'step' ? step.ids.join() : error));
    };
  }

  test('one that was refused or never answered covers nothing for the next', () => {
    const commit = consumerOf(3);
    expect(commit(1, ErrorCode.ILLEGAL_GENERATION)).toEqual(['id-001', 'ILLEGAL_GENERATION']);
    expect(commit(2)).toEqual(['id-001,id-002']);
    expect(commit(3)).toEqual(['id-001,id-002,id-003']);
  });

  test('a client that is far ahead of its answers has each record acked, but not again with each commit', () => {
    const commit = consumerOf(900);
    const acked = Array.from({ length: 900 }, (_, index) => commit(index + 1)[0].split(',')).flat();
    expect(new Set(acked).size).toBe(900);
    expect(acked.length).toBeLessThan(2 * 900);
  });

  test('one that goes backwards is no ack, and what lies behind it is acked anew', () => {
    const commit = consumerOf(3);
    commit(3, ErrorCode.NONE);
    expect(commit(1, ErrorCode.NONE)).toEqual([]);
    expect(commit(2)).toEqual(['id-002']);
  });
});

test('a client without a group is subscribed once it fetches all partitions, or no more than before', () => {
  const fetchesOf = (conversation, ...fetches) =>
    fetches.map((numbers) => {
      const topics = [{ topic: 'payments', partitions: numbers.map((partition) => ({ partition })) }];
      return conversation.read('up', writeRequest(Fetch, 11, 0, { topics })).length > 0;
    });
  expect(fetchesOf(startTrial(3).converse(), [0], [0, 1], [0, 1, 2])).toEqual([false, false, true]);
  expect(fetchesOf(startTrial(3).converse(), [], [], [1], [1])).toEqual([false, false, false, true]);
});

test.each([
  ['TLS', Buffer.from('160301000401000000', 'hex'), /asked for TLS/],
  ['a newer version', writeRequest(Fetch, 99, 0, {}), /version 99 of Fetch/],
  ['a share group', writeRequest({ ...Fetch, key: 76 }, 1, 0, {}), /share group/],
  ['a request that ends too soon', writeRequest({ ...Fetch, request: OffsetCommit.response }, 4, 0, {}), /not be read/],
])('%s is unsupported', (_name, bytes, reason) => {
  expect(replay(startTrial().converse(), [{ direction: 'up', bytes }])).toEqual([
    { saw: 'unsupported', reason: expect.stringMatching(reason) },
  ]);
});

test('a bare SASL token is not taken for a request', () => {
  const handshake = writeRequest({ ...Fetch, key: 17 }, 0, 0, {});
  const token = Buffer.from('\0\0\0\x0c\0Dave\0secret');
  const traffic = [handshake, token].map((bytes) => ({ direction: 'up', bytes }));
  expect(replay(startTrial().converse(), traffic)).toEqual([]);
  expect(replay(startTrial().converse(), traffic.slice(1))).not.toEqual([]);
});

test.each(['librdkafka-classic', 'java-classic'])(
  '%s is rebalancing from its request to join until it has its share',
  (name) => {
    const trial = startTrial();
    const conversations = [];
    const changes = [];
    for (const { connection, direction, bytes } of recording(name)) {
      const before = trial.roster.rebalancing;
      const sightings = (conversations[connection] ??= trial.converse()).read(direction, bytes);
      if (trial.roster.rebalancing !== before) changes.push(before ? sightings[0]?.note : direction);
    }
    expect(changes).toEqual(['up', 'rebalance']);
  },
);
