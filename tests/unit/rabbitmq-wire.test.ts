// What amqplib cannot be made to send: transactions, no-wait, interleaved content, other protocols and garbage.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Traffic } from '../../harness/brokers/rabbitmq/traffic.ts';
import { AmqpConversation } from '../../harness/brokers/rabbitmq/wire.ts';
import { findIds } from '../support/broker-bench.ts';
import { expectSameHoweverSplit, replay } from '../support/conversation.ts';

const uint = (size, value) => Buffer.from(value.toString(16).padStart(size * 2, '0'), 'hex');
const short = (text) => Buffer.concat([uint(1, text.length), Buffer.from(text)]);
const frame = (type, channel, ...parts) => {
  const payload = Buffer.concat(parts);
  return Buffer.concat([uint(1, type), uint(2, channel), uint(4, payload.length), payload, uint(1, 0xce)]);
};
const method = (channel, classId, methodId, ...fields) =>
  frame(1, channel, uint(2, classId), uint(2, methodId), ...fields);
const header = (channel, body) => frame(2, channel, uint(2, 60), uint(2, 0), uint(8, body.length), uint(2, 0));
const content = (channel, body) => [header(channel, body), frame(3, channel, Buffer.from(body))];
const up = (...frames) => ({ direction: 'up', bytes: Buffer.concat(frames) });
const down = (...frames) => ({ direction: 'down', bytes: Buffer.concat(frames) });

const greeting = Buffer.from('AMQP\0\0\x09\x01', 'latin1');
const NO_WAIT = 8;
const subscribe = (channel, queue) => [
  method(channel, 20, 10, short('')),
  method(channel, 60, 20, uint(2, 0), short(queue), short('tag'), uint(1, NO_WAIT), uint(4, 0)),
];
const deliver = (channel, tag) => method(channel, 60, 60, short('tag'), uint(8, tag), uint(1, 0), short(''), short(''));
const ack = (channel, tag, multiple = 0) => method(channel, 60, 80, uint(8, tag), uint(1, multiple));
const publish = (channel, body) => [
  method(channel, 60, 40, uint(2, 0), short('events'), short('done'), uint(1, 0)),
  ...content(channel, body),
];

const converse = () => new AmqpConversation(new Traffic(findIds, (queue) => queue === 'source'), true);
const story = (traffic) =>
  replay(converse(), traffic).map(({ saw, step, note, error }) =>
    [saw, note, step?.kind, step?.label, step?.ids.join(), error].filter(Boolean).join(' '),
  );

test('content of two channels may interleave, and each has its own delivery tags', () => {
  const traffic = [
    up(greeting, ...subscribe(1, 'source'), ...subscribe(2, 'other')),
    down(deliver(1, 1), deliver(2, 1), header(1, 'id-001'), frame(3, 1, Buffer.from('id-')), frame(8, 0)),
    down(...content(2, 'id-002'), frame(3, 1, Buffer.from('001'))),
    up(ack(1, 1), ack(1, 1), method(2, 60, 110, uint(1, 1))),
    down(method(2, 60, 111)),
  ];
  expect(story(traffic)).toEqual([
    'subscribed',
    'step deliver other id-002',
    'step deliver source id-001',
    'step ack source id-001',
    'step reject other id-002',
    'reply reject other id-002',
  ]);
  expectSameHoweverSplit(() => converse, [traffic]);
});

test('in a transaction, acks and publishes happen at the commit, and a rollback takes them back', () => {
  const untilCommit = [
    up(greeting, ...subscribe(1, 'source'), method(1, 90, 10)),
    down(deliver(1, 1), ...content(1, 'id-001'), deliver(1, 2), ...content(1, 'id-002')),
    up(ack(1, 1), ...publish(1, 'id-001'), method(1, 90, 30), ...publish(1, 'id-002'), ack(1, 2, 1)),
  ];
  expect(story(untilCommit)).toHaveLength(3);
  expect(story([...untilCommit, up(method(1, 90, 20)), down(method(1, 90, 21))]).slice(3)).toEqual([
    'step publish events id-002',
    'step ack source id-001,id-002',
    'reply publish events id-002',
    'reply ack source id-001,id-002',
  ]);
});

test('confirms count from confirm.select, and a closed channel fails those that are left', () => {
  const traffic = [
    up(greeting, method(1, 20, 10, short('')), ...publish(1, 'id-001'), method(1, 85, 10, uint(1, 0))),
    up(...publish(1, 'id-002'), ...publish(1, 'id-003'), ...publish(1, 'id-004')),
    down(ack(1, 2, 1), method(1, 20, 40, uint(2, 404), short('NOT_FOUND'), uint(2, 60), uint(2, 40))),
  ];
  expect(story(traffic).slice(4)).toEqual([
    'reply publish events id-002',
    'reply publish events id-003',
    'reply publish events id-004 NOT_FOUND',
    'note channel-closed',
  ]);
});

test('a half-open connection may hold its messages for three heartbeat intervals', () => {
  const traffic = new Traffic(findIds, () => true);
  const conversation = new AmqpConversation(traffic, true);
  replay(conversation, [up(greeting, method(0, 10, 31, uint(2, 2047), uint(4, 131072), uint(2, 7)))]);
  expect(traffic.halfOpenMs).toBe(0);
  conversation.silenced();
  expect(traffic.halfOpenMs).toBe(21_000);
});

test.each([
  ['\x16\x03\x01\x02\x00\x01\x00\x01', 'TLS'],
  ['AMQP\x03\x01\0\0', 'AMQP 1.0'],
  ['GET / HT', 'does not speak AMQP'],
])('a client that opens with %j is unsupported', (bytes, reason) => {
  const conversation = converse();
  const sightings = conversation.read('up', Buffer.from(bytes, 'latin1'));
  expect(sightings).toEqual([{ saw: 'unsupported', reason: expect.stringContaining(reason) }]);
  expect(() => conversation.frameLength('up', Buffer.from([1]))).toThrow();
});

test('frames with any payload are read without an error', () => {
  const methodIds = fc.constantFrom(20, 21, 30, 40, 50, 60, 70, 71, 72, 80, 90, 110, 120);
  const payload = fc.uint8Array({ maxLength: 40 }).map((bytes) => Buffer.from(bytes));
  const anyFrame = fc.oneof(
    fc.tuple(methodIds, payload).map(([methodId, fields]) => method(1, 60, methodId, fields)),
    fc.tuple(fc.constantFrom(1, 2, 3), payload).map(([type, bytes]) => frame(type, 1, bytes)),
  );
  const traffic = fc.array(fc.tuple(fc.constantFrom(up, down), anyFrame).map(([way, bytes]) => way(bytes)));
  fc.assert(
    fc.property(traffic, (garbage) => {
      expect(story([up(greeting, ...subscribe(1, 'source')), ...garbage])[0]).toBe('subscribed');
    }),
    { seed: 1, numRuns: 500 },
  );
});
