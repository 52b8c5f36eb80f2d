import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { NatsConversation } from '../../harness/brokers/nats/conversation.ts';
import { Ledger as NatsLedger } from '../../harness/brokers/nats/ledger.ts';
import { overlap } from '../../harness/brokers/nats/subjects.ts';
import { RedisConversation } from '../../harness/brokers/redis/conversation.ts';
import { Ledger as RedisLedger } from '../../harness/brokers/redis/ledger.ts';
import { Framer } from '../../harness/wire/framer.ts';
import { replay } from '../support/conversation.ts';

const findIds = (bytes) => [...new Set(bytes.toString().match(/id-\d/g) ?? [])];
const nats = () => new NatsConversation('a', { ledger: new NatsLedger(), findIds, subjects: ['pay'] });
const redis = () => new RedisConversation('a', new RedisLedger('pay', findIds));
const up = (text) => ({ direction: 'up', bytes: Buffer.from(text) });
const down = (text) => ({ direction: 'down', bytes: Buffer.from(text) });
const story = (sightings) =>
  sightings.map(({ saw, step, error }) => [saw, step?.kind, step?.ids, error].flat().filter(Boolean).join(' '));

describe('NATS', () => {
  test('reads the long ack subject, lower case, tabs, and a payload that looks like a command', () => {
    const ack = '$JS.ACK._.hash.S.C.2.7.9.1700000000.0';
    const sightings = replay(nats(), [
      down(`HMSG pay 1 ${ack} 31 41\r\nNATS/1.0\r\nackproof-id: id-1\r\n\r\nPUB x 1\r\n.\r\n`),
      up(`pub\t${ack}  0\r\n\r\n`),
    ]);
    expect(story(sightings)).toEqual(['step deliver id-1', 'step ack id-1']);
    expect(sightings[0].step.facts).toMatchObject({ stream: 'S', consumer: 'C', deliveries: 2, streamSeq: 7 });
  });

  test('a status, a watched key and a reply to a request are no deliveries', () => {
    const sightings = replay(nats(), [
      down('HMSG _INBOX.a 1 32 32\r\nNATS/1.0 408 Request Timeout\r\n\r\n\r\n'),
      down('MSG $KV.seen.id-1 2 $JS.ACK.KV_seen.x.1.1.1.1.0 4\r\nid-1\r\n'),
      up('PUB prices mine.1 4\r\nid-1\r\n'),
      down('MSG mine.1 3 4\r\nid-1\r\n'),
    ]);
    expect(story(sightings)).toEqual(['step publish id-1', 'reply publish id-1']);
  });

  test("the value of a key is no delivery, whatever the client's inboxes are called", () => {
    const sightings = replay(nats(), [
      up('PUB $JS.API.DIRECT.GET.KV_seen.$KV.seen.id-1 billing.inbox.1 0\r\n\r\n'),
      down('MSG billing.inbox.1 1 4\r\nid-1\r\n'),
    ]);
    expect(sightings).toEqual([]);
  });

  const hello = [down('INFO {"client_id":5}\r\n'), up('CONNECT {}\r\nPING\r\n'), down('PONG\r\n')];
  test.each([
    ['consumer-1', 'closed', 0, 0],
    ['consumer-1', 'closed', 2, 20_000],
    ['consumer-1', 'closed', 3, 0],
    ['consumer-1', 'silenced', 3, 360_000],
    ['producer', 'silenced', 3, 0],
  ])('%s, %s after %i turns of the handshake, gets %i ms to notice', (by, fate, turns, ms) => {
    const ledger = new NatsLedger();
    const conversation = new NatsConversation(by, { ledger, findIds, subjects: [] });
    replay(conversation, hello.slice(0, turns));
    conversation[fate]();
    expect([ledger.reconnectMs, ledger.lines.size]).toEqual([ms, turns ? 1 : 0]);
  });

  test.each(['explicit', 'all'])('forgets what was acked long ago, unless it had two holders (%s)', (ack_policy) => {
    const ledger = new NatsLedger();
    ledger.record({ stream: 'S', consumer: 'C' }).config = { ack_policy };
    const conversation = new NatsConversation('a', { ledger, findIds, subjects: [] });
    const receipt = (seq) => `$JS.ACK.S.C.${seq === 2 ? 2 : 1}.${seq}.${seq}.0.0`;
    const acks = (seqs) => up(seqs.map((seq) => `PUB ${receipt(seq)} 0\r\n\r\n`).join(''));
    const seqs = Array.from({ length: 50_000 }, (_, index) => index + 1);
    const deliveries = down(seqs.map((seq) => `MSG pay 1 ${receipt(seq)} 4\r\nid-${seq % 10}\r\n`).join(''));
    expect(replay(conversation, [deliveries, acks(seqs)])).toHaveLength(100_000);
    expect(story(replay(conversation, [acks([1, 2, 49_999])]))).toEqual(['step ack id-2', 'step ack id-9']);
  });

  test.each([
    ['a.*', 'a.b', true],
    ['a.*', 'a.b.c', false],
    ['a.>', 'a', false],
    ['*.b.>', 'a.*.c.d', true],
    ['a.b', 'a.c', false],
  ])('%s and %s overlap: %s', (a, b, expected) => {
    expect([overlap(a, b), overlap(b, a)]).toEqual([expected, expected]);
  });
});

describe('Redis', () => {
  test('reads inline commands, attributes, and RESP2 pub/sub between replies', () => {
    const sightings = replay(redis(), [
      up('subscribe news\r\nunsubscribe\r\nrpop pay\r\n'),
      down('*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n*3\r\n$7\r\nmessage\r\n$4\r\nnews\r\n$4\r\nid-2\r\n'),
      down('*3\r\n$11\r\nunsubscribe\r\n$4\r\nnews\r\n:0\r\n|1\r\n+ttl\r\n:3\r\n$4\r\nid-1\r\n'),
    ]);
    expect(story(sightings)).toEqual(['subscribed', 'step deliver id-1']);
  });

  const entry = (seq) => `*2\r\n$3\r\n${seq}-0\r\n*2\r\n$4\r\nbody\r\n$4\r\nid-${seq}\r\n`;

  test('the options of a read may come in any order, as from redis-rs', () => {
    const ledger = new RedisLedger('pay', findIds);
    const sightings = replay(new RedisConversation('a', ledger), [
      up('XREADGROUP BLOCK 100 COUNT 1 GROUP streams noack STREAMS pay >\r\n'),
      down(`%1\r\n$3\r\npay\r\n*1\r\n${entry(1)}`),
      up('XACK pay other 1-0\r\nXACK pay streams 1-0\r\n'),
    ]);
    expect([...ledger.groups.keys()]).toEqual(['streams']);
    expect(story(sightings)).toEqual(['subscribed', 'step deliver id-1', 'step ack id-1']);
  });

  test("a pop of a processing list acks the worker's item, if it has only one there", () => {
    const take = (seq) => [up('LMOVE pay busy RIGHT LEFT\r\n'), down(`$4\r\nid-${seq}\r\n`)];
    const ack = [up('LPOP busy\r\n'), down('$1\r\nx\r\n')];
    const steps = story(replay(redis(), [take(1), ack, take(2), ack, take(3), take(4), ack].flat()));
    expect(steps.filter((step) => step.startsWith('step ack'))).toEqual(['step ack id-1', 'step ack id-2', 'step ack']);
  });

  test.each([
    ['XREADGROUP GROUP g c BLOCK 30000 STREAMS pay >\r\nXAUTOCLAIM pay g c 5000 0', false, 35_000],
    ['BLMOVE pay busy RIGHT LEFT 2.5', false, 0],
    ['BLMOVE pay busy RIGHT LEFT 2.5', true, 62_500],
    ['BRPOP pay 0', true, 0],
  ])('after %j (half-open: %s), a message may wait %i ms', (commands, halfOpen, ms) => {
    const ledger = new RedisLedger('pay', findIds);
    const conversation = new RedisConversation('consumer-1', ledger);
    replay(conversation, [up(`${commands}\r\n`)]);
    if (halfOpen) conversation.silenced();
    expect(ledger.redeliveryMs()).toBe(ms);
  });

  test('no part of a long reply is measured twice', () => {
    const conversation = redis();
    const reply = Buffer.from(`*9\r\n${entry(1).repeat(9)}`);
    expect(conversation.frameLength('down', reply.subarray(0, 200)) ?? Infinity).toBeGreaterThan(200);
    expect(conversation.frameLength('down', reply.fill('?', 0, 150))).toBe(reply.length);
  });

  test('a long reply of small values arrives whole, and is not copied for each piece', () => {
    const conversation = redis();
    const [copies, frames] = [new Set(), []];
    const watched = {
      frameLength: (direction, bytes) => (copies.add(bytes.buffer), conversation.frameLength(direction, bytes)),
      read: (_direction, frame) => (frames.push(frame), []),
    };
    const long = `*250000\r\n${entry(1).repeat(250_000)}`;
    replay(watched, [down(`+OK\r\n${long}+ONE\r\n`), down('+TWO\r\n')], [65_536]);
    expect(frames.map(String).join('|') === `+OK\r\n|${long}|+ONE\r\n|+TWO\r\n`).toBe(true);
    expect(copies.size).toBeLessThan(30);
  });

  test('an EXEC that a watched key aborts fails its steps', () => {
    const sightings = replay(redis(), [up('MULTI\r\nLREM busy 1 id-1\r\nEXEC\r\n'), down('+OK\r\n+QUEUED\r\n*-1\r\n')]);
    expect(story(sightings)).toEqual(['step ack id-1', 'reply ack id-1 a watched key has changed']);
  });
});

const NATS_WORDS = [
  'PUB ',
  'HPUB ',
  'MSG ',
  'HMSG ',
  'SUB ',
  'INFO ',
  '$JS.ACK.S.C.1.1.1.1.0 ',
  '$JS.API.CONSUMER.INFO.S.C ',
  '-NAK',
  '{',
  'null',
];
const REDIS_WORDS = [
  '*',
  '$',
  '%',
  '|',
  '>',
  '_',
  '-',
  '+',
  'XREADGROUP ',
  'XACKDEL ',
  'EXEC',
  'MULTI',
  'BLMPOP ',
  'STREAMS ',
];

test.each([
  ['NATS', nats, NATS_WORDS],
  ['Redis', redis, REDIS_WORDS],
])('%s: garbage is either refused by the framer or read without harm', (_, converse, words) => {
  const word = fc.constantFrom(
    ...words,
    '\r\n',
    '\r\n',
    '\r\n',
    '0',
    '1',
    '2',
    '4',
    '99999999999',
    'pay ',
    'id-1',
    '\x16',
  );
  const chunk = fc.tuple(fc.constantFrom('up', 'down'), fc.array(word, { maxLength: 12 }));
  fc.assert(
    fc.property(fc.array(chunk, { maxLength: 12 }), (chunks) => {
      const conversation = converse();
      const framers = { up: new Framer(conversation, 'up'), down: new Framer(conversation, 'down') };
      for (const [direction, text] of chunks) {
        framers[direction].add(Buffer.from(text.join('')));
        for (;;) {
          let frame;
          try {
            frame = framers[direction].next();
          } catch {
            return;
          }
          if (!frame) break;
          const copy = Buffer.from(frame);
          conversation.read(direction, frame);
          expect(frame.equals(copy)).toBe(true);
        }
      }
    }),
    { seed: 1, numRuns: 5000 },
  );
});
