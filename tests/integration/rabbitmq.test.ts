import { connect } from 'amqplib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { broker } from '../../harness/brokers/rabbitmq/index.ts';
import { settings } from '../../harness/brokers/rabbitmq/settings.ts';
import { Traffic } from '../../harness/brokers/rabbitmq/traffic.ts';
import { AmqpConversation } from '../../harness/brokers/rabbitmq/wire.ts';
import { findIds, id, startBench } from '../support/broker-bench.ts';
import { expectSameHoweverSplit } from '../support/conversation.ts';

const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });
const toDeadLetters = { 'x-dead-letter-exchange': '', 'x-dead-letter-routing-key': 'dead' };

async function client(trial, options) {
  const tap = await trial.tap('consumer-1.1', options);
  const url = broker.url(trial.settings, [{ host: '127.0.0.1', port: tap.port }]);
  const connection = (await connect(`${url}?frameMax=8192`, { noDelay: true })).on('error', () => {});
  const channel = (await connection.createChannel()).on('error', () => {});
  /** Consumes until it has that many. */
  async function take(count, options = {}, queue = trial.settings.source) {
    const messages = [];
    const { consumerTag } = await channel.consume(queue, (message) => messages.push(message), options);
    await eventually(() => messages.length).toBe(count);
    await channel.cancel(consumerTag);
    return messages;
  }
  const notes = () => tap.sightings.filter(({ saw }) => saw === 'note').map(({ note }) => note);
  return { ...tap, connection, channel, take, notes };
}

describe('one node', () => {
  let bench;
  beforeAll(async () => {
    bench = await startBench(broker, settings, { kind: 'rabbitmq', user: 'app', password: 'p@ss/word' });
  });
  afterAll(() => bench?.stop());

  test('names the steps of a consumer on several channels, however the bytes are split', async () => {
    const trial = await bench.open({}, ['out']);
    await trial.publish(1, 2, 3, 4);
    await trial.send(5, { body: Buffer.from('x'.repeat(8180) + id(5) + 'x'.repeat(9000)) });
    await trial.send(6, { body: Buffer.alloc(0), headers: { 'ackproof-id': id(6) } });
    const worker = await client(trial);
    const { channel } = worker;
    const [, second, third, fourth] = await worker.take(6);
    expect(worker.sightings[0]).toEqual({ saw: 'subscribed' });

    const publisher = await worker.connection.createConfirmChannel();
    publisher.sendToQueue('out', Buffer.from(id(1)), { persistent: true });
    publisher.sendToQueue('nowhere', Buffer.from(id(2)), { mandatory: true });
    await publisher.waitForConfirms();
    channel.ack(second, true);
    channel.reject(third, false);
    channel.nack(fourth, false, true);
    channel.ackAll();
    await channel.get(trial.settings.source, { noAck: true });

    expect(worker.story()).toEqual([
      ...[1, 2, 3, 4, 5, 6].map((seq) => `deliver ${id(seq)}`),
      'publish id-001',
      'publish id-002',
      'ack id-001 id-002',
      'reject id-003',
      'reject id-004',
      'ack id-005 id-006',
      'deliver id-004',
    ]);
    const steps = worker.steps();
    expect(steps[6]).toMatchObject({ label: 'out', answered: true, facts: { persistent: true } });
    expect(steps.slice(9, 11).map(({ facts }) => facts.requeue)).toEqual([false, true]);
    expect([steps[0].facts, steps[12].facts]).toEqual([{ redelivered: false }, { redelivered: true, autoAck: true }]);
    const replies = worker.sightings.filter(({ saw }) => saw === 'reply');
    expect(replies.map(({ step, error }) => `${step.ids} ${error}`).sort()).toEqual([
      'id-001 undefined',
      'id-002 returned: NO_ROUTE',
    ]);
    expect(await trial.session.readOutput('out')).toEqual([id(1)]);
    expect(await trial.session.backlog()).toMatchObject({ owed: 0 });
    expectSameHoweverSplit(
      () => () => new AmqpConversation(new Traffic(findIds, () => true), true),
      worker.connections,
    );
  });

  test.each(['classic', 'quorum'])('an ack that it caught up with outlives the connection (%s)', async (type) => {
    const trial = await bench.open({ queue: { type } });
    await trial.publish(1, 2, 3);
    const worker = await client(trial, { delayMs: 60, holds: ({ kind, ids }) => kind === 'ack' && ids[0] === id(2) });
    const [first, second] = await worker.take(3);
    expect((await trial.session.backlog()).owed).toBe(3);
    worker.channel.ack(first);
    worker.channel.ack(second);
    await eventually(() => worker.story()).toContain('ack id-002');
    await trial.session.caughtUp();
    await worker.cut();
    expect((await trial.session.backlog()).owed).toBeGreaterThanOrEqual(2);
    expect((await trial.session.finalRead()).owed.sort()).toEqual([id(2), id(3)]);
  });

  test("tells retries, dead letters and copies apart in a consumer's own topology, and clears it away", async () => {
    const trial = await bench.open({ source: 'orders', declare: false, publish: { exchange: 'events' } });
    const worker = await client(trial);
    const { channel } = worker;
    await channel.assertExchange('events', 'direct');
    await channel.assertQueue('orders', { arguments: toDeadLetters });
    await channel.assertQueue('retry', { messageTtl: 60_000, deadLetterExchange: 'events' });
    for (const queue of ['dead', 'parked', 'audit']) await channel.assertQueue(queue);
    for (const queue of ['orders', 'audit']) await channel.bindQueue(queue, 'events', 'orders');
    await trial.publish(1, 2, 3);
    const [first, second, third] = await worker.take(3);
    channel.reject(first, false);
    channel.sendToQueue('retry', second.content);
    channel.sendToQueue('parked', third.content);
    channel.ackAll();
    await channel.checkQueue('parked');
    await eventually(() => trial.session.backlog()).toEqual({ owed: 1, deadLetters: 1 });
    expect(trial.session.redeliveryMs()).toBe(60_000);

    await worker.cut();
    const remains = await trial.session.finalRead();
    expect(remains.owed).toEqual([id(2)]);
    expect(remains.deadLetters.toSorted((a, b) => a.id.localeCompare(b.id))).toEqual([
      { id: id(1), facts: { queue: 'dead', reason: 'rejected', from: 'orders', count: 1 } },
      { id: id(3), facts: { queue: 'parked', reason: 'published' } },
    ]);
    expect(remains.state).toEqual([1, 2, 3].map((seq) => ({ id: id(seq), facts: { queue: 'audit' } })));

    await trial.session.close();
    const next = await bench.open({ source: 'orders', publish: { exchange: 'events' } });
    expect(await next.session.finalRead()).toEqual({ owed: [], deadLetters: [], state: [] });
    expect((await next.send(1)).facts.error).toContain("no exchange 'events'");
  });

  test('a retry queue may lead back through several exchanges, or by the key that a message came with', async () => {
    const trial = await bench.open();
    const { source } = trial.settings;
    const worker = await client(trial);
    const { channel } = worker;
    for (const exchange of ['outer', 'inner', 'delay']) await channel.assertExchange(exchange, 'fanout');
    await channel.bindExchange('inner', 'outer', '');
    await channel.bindExchange('outer', 'inner', '');
    await channel.bindQueue(source, 'inner', '');
    await channel.assertQueue('by-exchanges', { messageTtl: 60_000, deadLetterExchange: 'outer' });
    await channel.assertQueue('by-key', { messageTtl: 60_000, deadLetterExchange: '' });
    await channel.bindQueue('by-key', 'delay', '');
    await trial.publish(1, 2);
    const [first, second] = await worker.take(2);
    channel.sendToQueue('by-exchanges', first.content);
    channel.publish('delay', source, second.content);
    channel.ackAll();
    await channel.checkQueue('by-key');
    await trial.session.caughtUp();
    await worker.cut();
    const { owed, deadLetters } = await trial.session.finalRead();
    expect([owed.sort(), deadLetters]).toEqual([[id(1), id(2)], []]);
  });

  test('says what to do when the consumer declares the source with other arguments', async () => {
    const trial = await bench.open();
    const worker = await client(trial);
    await expect(worker.channel.assertQueue(trial.settings.source, { maxLength: 5 })).rejects.toThrow();
    expect(worker.sightings.at(-1)).toMatchObject({ reason: expect.stringMatching(/x-max-length.*declare: false/) });
  });

  test('a policy dead-letters, and the dead letters can be replayed', async () => {
    const definition = { 'dead-letter-exchange': '', 'dead-letter-routing-key': 'dead', 'max-length': 1 };
    const trial = await bench.open({ source: 'a.(b', queues: [{ name: 'dead' }], policies: [{ definition }] });
    await trial.publish(1, 2);
    await eventually(() => trial.session.backlog()).toEqual({ owed: 1, deadLetters: 1 });
    const worker = await client(trial);
    await worker.take(1, { noAck: true });
    expect(await trial.session.replayDeadLetters()).toEqual([id(1)]);
    expect(await trial.session.finalRead()).toEqual({ owed: [id(1)], deadLetters: [], state: [] });
    await expect(bench.open({ policies: [{ definition: { nonsense: 1 } }] })).rejects.toThrow('nonsense');
  });

  test('the producer tells confirmed, refused, returned and unknown apart', async () => {
    const full = { 'x-max-length': 2, 'x-overflow': 'reject-publish' };
    const trial = await bench.open({ queue: { arguments: full }, publish: { mandatory: true } });
    const sent = await Promise.all([trial.send(1), trial.send(2, { subject: 'nowhere' })]);
    expect(sent.map(({ outcome }) => outcome)).toEqual(['confirmed', 'returned']);

    const tap = await trial.tap('producer');
    const impatient = trial.session.producer([{ host: '127.0.0.1', port: tap.port }], {
      confirm: true,
      timeoutMs: 500,
    });
    onTestFinished(() => impatient.close());
    await trial.session.memoryAlarm(true);
    const blocked = await impatient.send({ body: Buffer.from(id(3)), headers: {}, properties: {} });
    expect(blocked.outcome).toBe('unknown');
    await eventually(() => tap.sightings.map(({ note }) => note)).toContain('blocked');
    await trial.session.memoryAlarm(false);
    await eventually(async () => (await trial.session.backlog()).owed).toBe(2);
    expect((await trial.send(4)).outcome).toBe('refused');
  });

  test('after a SIGKILL it has the quorum queue, and counts an output once', async () => {
    const trial = await bench.open({ queue: { type: 'quorum' }, queues: [{ name: 'out', type: 'quorum' }] }, ['out']);
    await trial.publish(1);
    await trial.send(2, { subject: 'out' });
    expect(await trial.session.readOutput('out')).toEqual([id(2)]);
    await bench.nodes[0].stop('kill');
    await eventually(async () => (await trial.send(9)).outcome).toBe('unsent');
    await bench.nodes[0].start();
    await bench.admin.recovered();
    await trial.send(3, { subject: 'out' });
    expect(await trial.session.readOutput('out')).toEqual([id(2), id(3)]);
    expect((await trial.session.finalRead()).owed).toEqual([id(1)]);
  });
});

test('three nodes: a quorum queue gets a new leader and keeps its messages', async () => {
  const bench = await startBench(broker, settings, { kind: 'rabbitmq', nodes: 3, queue: { type: 'quorum' } });
  onTestFinished(() => bench.stop());
  const trial = await bench.open();
  await trial.publish(1, 2);
  const leader = await trial.session.leader();
  await bench.nodes[leader].stop('kill');
  expect((await trial.send(3)).outcome).toBe('confirmed');
  expect(await trial.session.leader()).not.toBe(leader);
  expect((await trial.session.finalRead()).owed).toEqual([1, 2, 3].map(id));
  await bench.nodes[leader].start();
  await bench.admin.recovered();
});
