import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { RedisConversation } from '../../harness/brokers/redis/conversation.ts';
import { redisList, redisStream } from '../../harness/brokers/redis/index.ts';
import { Ledger } from '../../harness/brokers/redis/ledger.ts';
import { listSettings, streamSettings } from '../../harness/brokers/redis/settings.ts';
import { eventually, findIds, id, startBench } from '../support/broker-bench.ts';
import { expectSameHoweverSplit } from '../support/conversation.ts';

async function client(trial, by, { protocol = 3, ...options } = {}) {
  const tap = await trial.tap(by, options);
  const url = redisStream.url(trial.settings, [{ host: '127.0.0.1', port: tap.port }]);
  const redis = new Redis(url, { protocol, retryStrategy: null });
  onTestFinished(() => redis.disconnect());
  const { source, group } = trial.settings;
  const read = async (count) =>
    (await redis.xreadgroup('GROUP', group, by, 'COUNT', count, 'STREAMS', source, '>'))[0][1].map(([entry]) => entry);
  return { ...tap, redis, read };
}

function expectSameStepsHoweverSplit(trial, { connections }) {
  expectSameHoweverSplit(() => {
    const ledger = new Ledger(trial.settings.source, findIds);
    return () => new RedisConversation('a', ledger);
  }, connections);
}

describe('a stream', () => {
  let bench;
  beforeAll(async () => {
    bench = await startBench(redisStream, streamSettings, {
      kind: 'redis-stream',
      user: 'app',
      password: 'p@ss "word',
    });
  });
  afterAll(() => bench?.stop());

  test.each([2, 3])('names each step in RESP%i, and knows what is owed by message', async (protocol) => {
    const trial = await bench.open({ deadLetters: 'dead' }, ['out']);
    const { source, group } = trial.settings;
    await trial.publish(1, 2, 3, 4, 5, 6, 7);
    const worker = await client(trial, 'a', { protocol });
    const { redis } = worker;
    const [first, second, third, fourth, fifth, sixth] = await worker.read(6);
    expect(worker.sightings[0]).toEqual({ saw: 'subscribed' });
    await redis
      .multi()
      .xack(source, group, first)
      .discard()
      .exec()
      .catch(() => {});
    await redis.multi().xadd('out', '*', 'body', id(2)).xack(source, group, second).exec();
    await redis.multi().xadd('dead', '*', 'body', id(3)).call('XACKDEL', source, group, 'IDS', 1, third).exec();
    await redis.call('XNACK', source, group, 'FAIL', 'IDS', 1, fourth);
    await redis.xautoclaim(source, group, 'a', 45_000, 0);
    await redis.xclaim(source, group, 'a', 0, fifth, 'JUSTID');
    await redis.xclaim(source, group, 'a', 0, fifth);
    await redis.xdel(source, sixth);
    await expect(redis.lpush(source, id(1))).rejects.toThrow('WRONGTYPE');

    expect(worker.story()).toEqual([
      ...[1, 2, 3, 4, 5, 6].map((seq) => `deliver ${id(seq)}`),
      ...['publish id-002', 'ack id-002', 'publish id-003', 'ack id-003'],
      ...['reject id-004', 'deliver id-004', 'deliver id-005', 'publish id-001'],
    ]);
    const replies = worker.sightings.filter(({ saw }) => saw === 'reply');
    expect(replies.map(({ error }) => error?.split(' ')[0])).toEqual([...Array(5), 'WRONGTYPE']);
    expect(trial.session.redeliveryMs()).toBe(45_000);
    expect(await trial.session.readOutput('out')).toEqual([id(2)]);
    expect(await trial.session.finalRead()).toMatchObject({ owed: [1, 4, 5, 7].map(id), deadLetters: [{ id: id(3) }] });
    expectSameStepsHoweverSplit(trial, worker);
  });

  test('a worker that begins with a claim has subscribed, as it may get work before it ever reads', async () => {
    const trial = await bench.open();
    const worker = await client(trial, 'a');
    await worker.redis.xautoclaim(trial.settings.source, 'workers', 'a', 1000, 0);
    expect(worker.sightings).toEqual([{ saw: 'subscribed' }]);
  });

  test('pushes on the same connection do not shift the replies', async () => {
    const trial = await bench.open();
    await trial.publish(1);
    const worker = await client(trial, 'a');
    await worker.redis.subscribe('one', 'two');
    await worker.redis.publish('one', id(2));
    await worker.read(1);
    expect(worker.story()).toEqual(['deliver id-001']);
  });

  test("fast-forward ages a dead process's entries, seen or not, without counting a delivery", async () => {
    const trial = await bench.open();
    const { source, group } = trial.settings;
    await trial.publish(1, 2, 3);
    const bystander = await client(trial, 'b');
    await bystander.read(1);
    const victim = await client(trial, 'a', { holds: ({ kind }) => kind === 'deliver' });
    await victim.redis.ping();
    for (const read of [victim.read(1), victim.read(1)]) read.catch(() => {});
    await eventually(async () => (await bystander.redis.xpending(source, group))[0]).toBe(3);
    await eventually(victim.story).toEqual(['deliver id-002']);
    await victim.cut();

    const claim = () => bystander.redis.xautoclaim(source, group, 'b', 7_200_000, 0);
    await claim();
    expect(await trial.session.fastForward('a')).toMatchObject({ messages: 2 });
    await claim();
    expect(bystander.story()).toEqual(['deliver id-001', 'deliver id-002', 'deliver id-003']);
    expect((await bystander.redis.xpending(source, group, '-', '+', 9)).map((entry) => entry[3])).toEqual([1, 2, 2]);
    expect(await trial.session.fastForward('a')).toBeUndefined();
  });

  test('caughtUp waits for an ack that is on its way', async () => {
    const trial = await bench.open();
    await trial.publish(1, 2);
    const worker = await client(trial, 'a', { delayMs: 100 });
    const [entry] = await worker.read(1);
    void worker.redis.xack(trial.settings.source, 'workers', entry);
    await eventually(worker.story).toContain('ack id-001');
    await trial.session.caughtUp();
    expect(await trial.session.backlog()).toEqual({ owed: 1 });
  });

  test('the producer tells confirmed, refused and unsent apart, and the defaults survive SIGKILL', async () => {
    const trial = await bench.open();
    await (await client(trial, 'a')).redis.set('text', 'x');
    expect(await trial.send(1)).toMatchObject({ outcome: 'confirmed' });
    expect(await trial.send(2, { subject: 'text' })).toMatchObject({ outcome: 'refused' });
    await bench.nodes[0].stop('kill');
    await eventually(() => trial.send(2)).toEqual({ outcome: 'unsent' });
    await bench.nodes[0].start();
    await bench.admin.recovered();
    await trial.send(3, { body: Buffer.from([0xff]), headers: { 'ackproof-id': id(3) } });
    expect((await trial.session.finalRead()).owed).toEqual([id(1), id(3)]);
  });

  test('a client that wants TLS is told so', async () => {
    const tap = await (await bench.open()).tap('a');
    const redis = new Redis({ port: tap.port, host: '127.0.0.1', tls: {}, retryStrategy: null }).on('error', () => {});
    onTestFinished(() => redis.disconnect());
    await eventually(() => tap.sightings).toContainEqual({
      saw: 'unsupported',
      reason: expect.stringContaining('TLS'),
    });
  });
});

test('a list owes what is in it and in the processing lists that the tap saw', async () => {
  const bench = await startBench(redisList, listSettings, { kind: 'redis-list' });
  onTestFinished(bench.stop);
  const trial = await bench.open({}, ['out']);
  const { source } = trial.settings;
  await trial.publish(1, 2, 3, 4, 5, 6, 7);
  const worker = await client(trial, 'a');
  const { redis } = worker;
  await redis.brpop('other', source, 1);
  await redis.blmpop(1, 1, source, 'RIGHT', 'COUNT', 2);
  await redis.blmove(source, 'busy', 'RIGHT', 'LEFT', 1);
  await redis.brpoplpush(source, 'busy', 1);
  await redis.rpoplpush(source, 'busy');
  await redis.lpush('out', id(4), id(5));
  await redis.lrem('busy', 1, id(4));
  await redis.lmove('busy', source, 'LEFT', 'RIGHT');

  expect(worker.story().slice(5)).toEqual(['deliver id-006', 'publish id-004 id-005', 'ack id-004']);
  const deliveries = worker.steps().slice(0, 6);
  expect(deliveries.map(({ facts }) => facts?.autoAck ?? false)).toEqual([true, true, true, false, false, false]);
  expect(worker.sightings.at(-1)).toMatchObject({ note: 'moved', ids: [id(6)] });
  expect(await trial.session.backlog()).toEqual({ owed: 3 });
  expect((await trial.session.finalRead()).owed).toEqual([7, 6, 5].map(id));
  expect(await trial.session.readOutput('out')).toEqual([id(4), id(5)]);
  expectSameStepsHoweverSplit(trial, worker);
});
