// The tap on real sockets, with each protocol's own conversation.
import { once } from 'node:events';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { KafkaConversation } from '../../harness/brokers/kafka/wire/conversation.ts';
import { Ledger as KafkaLedger } from '../../harness/brokers/kafka/wire/ledger.ts';
import { Roster } from '../../harness/brokers/kafka/wire/roster.ts';
import { NatsConversation } from '../../harness/brokers/nats/conversation.ts';
import { Ledger as NatsLedger } from '../../harness/brokers/nats/ledger.ts';
import { Traffic } from '../../harness/brokers/rabbitmq/traffic.ts';
import { AmqpConversation } from '../../harness/brokers/rabbitmq/wire.ts';
import { RedisConversation } from '../../harness/brokers/redis/conversation.ts';
import { Ledger as RedisLedger } from '../../harness/brokers/redis/ledger.ts';
import { HttpConversation } from '../../harness/effects/http/wire.ts';
import { PostgresConversation } from '../../harness/effects/postgres/wire.ts';
import { SmtpConversation } from '../../harness/effects/smtp/wire.ts';
import { Connection } from '../../harness/wire/connection.ts';
import { Framer, MAX_FRAME_BYTES } from '../../harness/wire/framer.ts';
import { replay } from '../support/conversation.ts';

// FUZZ_RUNS=20000 makes a long fuzz run of it, and FUZZ_SEED another one.
const RUNS = Number(process.env.FUZZ_RUNS ?? 60);
const findIds = (bytes) => (bytes.includes('id-001') ? ['id-001'] : []);
const bytesOf = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const int32 = (value) => [value >>> 24, (value >>> 16) & 255, (value >>> 8) & 255, value & 255];
const amqpFrame = (type, ...payload) => bytesOf([type, 0, 1], int32(bytesOf(...payload).length), ...payload, [0xce]);

/** For each protocol: a conversation, and what a client sends for one step with this body. */
const PROTOCOLS = {
  amqp: [
    () => new AmqpConversation(new Traffic(findIds, () => true), true),
    (body) =>
      bytesOf(
        'AMQP\0\0\x09\x01',
        amqpFrame(1, [0, 60, 0, 40, 0, 0, 0, 1], 'q', [0]),
        amqpFrame(2, [0, 60, 0, 0], int32(0), int32(body.length), [0, 0]),
        amqpFrame(3, body),
      ),
  ],
  nats: [
    () => new NatsConversation('a', { ledger: new NatsLedger(), findIds, subjects: ['pay'] }),
    (body) => bytesOf(`CONNECT {}\r\nPUB pay ${body.length}\r\n`, body, '\r\n'),
  ],
  kafka: [
    () => {
      const ledger = new KafkaLedger(findIds);
      return new KafkaConversation('a', ledger, new Roster(ledger, { topic: 'pay', partitions: 1 }, () => {}));
    },
    (body) => bytesOf(int32(10 + body.length), [0, 99, 0, 0], int32(1), [0, 0], body),
  ],
  redis: [
    () => new RedisConversation('a', new RedisLedger('pay', findIds)),
    (body) => bytesOf(`*3\r\n$5\r\nLPUSH\r\n$3\r\npay\r\n$${body.length}\r\n`, body, '\r\n'),
  ],
  postgres: [
    () => new PostgresConversation(findIds),
    (body) => bytesOf(int32(9), [0, 3, 0, 0, 0], 'Q', int32(body.length + 14), "select '", body, "'\0"),
  ],
  http: [
    () => new HttpConversation(findIds),
    (body) => bytesOf(`POST / HTTP/1.1\r\nContent-Length: ${body.length}\r\n\r\n`, body),
  ],
  smtp: [
    () => {
      const conversation = new SmtpConversation(findIds);
      const lines = ['220 hello', 'DATA', '354 go on'];
      replay(
        conversation,
        lines.map((line, index) => ({ direction: index % 2 ? 'up' : 'down', bytes: bytesOf(line, '\r\n') })),
      );
      return conversation;
    },
    (body) => bytesOf('\r\n', body, '\r\n.\r\n'),
  ],
};

let server, tap;
beforeAll(async () => {
  [server, tap] = [net.createServer({ allowHalfOpen: true }), net.createServer()];
  await Promise.all([server, tap].map((each) => once(each.listen(0, '127.0.0.1'), 'listening')));
});
afterAll(() => [server, tap].forEach((each) => each.close()));

async function connect(conversation, admit = () => 'pass') {
  const client = net.connect({ port: tap.address().port, host: '127.0.0.1', noDelay: true, allowHalfOpen: true });
  const [accepted] = await once(tap, 'connection');
  const connection = new Connection(accepted, { host: '127.0.0.1', port: server.address().port }, conversation, {
    admit,
    ended() {},
  });
  const [far] = await once(server, 'connection');
  return { client, far: far.setNoDelay(), connection };
}

async function carry(from, to, bytes, sizes) {
  const chunks = [];
  const ended = once(
    to.on('data', (chunk) => chunks.push(chunk)),
    'end',
  );
  for (let at = 0, piece = 0; at < bytes.length;) {
    await new Promise((resolve) =>
      from.write(bytes.subarray(at, (at += sizes[piece++ % sizes.length])), () => setImmediate(resolve)),
    );
  }
  from.end();
  await ended;
  return Buffer.concat(chunks);
}

describe.each(Object.entries(PROTOCOLS))('on %s', (_name, [converse, request]) => {
  const valid = request(Buffer.from('id-001'));
  const damaged = fc
    .array(fc.tuple(fc.nat(valid.length - 1), fc.constantFrom(0, 10, 13, 45, 57, 127, 128, 255)), { maxLength: 4 })
    .map((changes) => changes.reduce((bytes, [at, value]) => bytes.fill(value, at, at + 1), Buffer.from(valid)));
  const anyBytes = fc
    .array(fc.oneof(damaged, fc.uint8Array({ maxLength: 60 })), { maxLength: 3 })
    .map((parts) => bytesOf(...parts));

  test('no byte changes, whatever is sent and however it is split', { timeout: 60_000 + RUNS * 100 }, async () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 80 }), { minLength: 1 });
    const property = fc.asyncProperty(anyBytes, anyBytes, sizes, async (up, down, pieces) => {
      const { client, far } = await connect(converse());
      expect(await carry(client, far, up, pieces)).toEqual(up);
      expect(await carry(far, client, down, pieces)).toEqual(down);
    });
    await fc.assert(property, { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: RUNS });
  });

  test('a message of 8 MB is read, and arrives whole', async () => {
    const bytes = request(Buffer.alloc(8 * 1024 * 1024, 'id-001 '));
    const seen = [];
    const { client, far, connection } = await connect(
      converse(),
      (_connection, _direction, sightings) => (seen.push(...sightings), 'pass'),
    );
    expect((await carry(client, far, bytes, [65_536])).equals(bytes)).toBe(true);
    expect(seen.filter(({ saw }) => saw === 'unsupported')).toEqual([]);
    connection.destroy();
  });
});

test('an absurd length is refused at once, and not waited for', () => {
  const framer = new Framer({ frameLength: () => MAX_FRAME_BYTES + 1 }, 'up');
  framer.add(Buffer.from('x'));
  expect(() => framer.next()).toThrow('more than');
});

const [nats, publish] = PROTOCOLS.nats;

test('a server that does not read holds the client back', async () => {
  const { client, far, connection } = await connect(nats());
  far.pause();
  const frame = publish(Buffer.alloc(1024 * 1024));
  const drains = () => Promise.race([once(client, 'drain').then(() => true), sleep(500, false)]);
  let megabytes = 0;
  while (++megabytes < 200 && (client.write(frame) || (await drains())));
  // The kernel's four socket buffers account for some tens.
  expect(megabytes).toBeLessThan(100);
  client.destroy();
  connection.destroy();
});

test.each([
  ['pass', 'ab'],
  ['drop', ''],
  ['close', ''],
])('frames wait behind a held one, which can then %s', async (passage, expected) => {
  const [first, second] = ['a', 'b'].map((word) => bytesOf(`PUB pay 7\r\nid-001${word}\r\n`));
  let decide;
  const asked = [];
  const { client, far } = await connect(nats(), () =>
    asked.push(1) === 1 ? new Promise((resolve) => (decide = resolve)) : 'pass',
  );
  const arrived = carry(client, far, bytesOf(first, second), [1000]);
  await expect.poll(() => asked.length).toBe(1);
  expect(far.bytesRead).toBe(0);
  decide(passage);
  expect([...(await arrived).toString().matchAll(/id-001(.)/g)].map(([, word]) => word).join('')).toBe(expected);
  far.destroy();
  client.destroy();
});

test('a severed client notices nothing until it is closed', async () => {
  const { client, far, connection } = await connect(nats());
  connection.sever();
  await once(far.resume(), 'end');
  far.end('MSG pay 1 0\r\n\r\n');
  await connection.ended;
  expect([client.resume().readableEnded, client.bytesRead]).toEqual([false, 0]);
  connection.close();
  await once(client, 'end');
  client.destroy();
});
