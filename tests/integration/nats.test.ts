import { AckPolicy, connect, consumerOpts, createInbox } from 'nats';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { NatsConversation } from '../../harness/brokers/nats/conversation.ts';
import { jetstream, nats } from '../../harness/brokers/nats/index.ts';
import { Ledger } from '../../harness/brokers/nats/ledger.ts';
import { jetstreamSettings, natsSettings } from '../../harness/brokers/nats/settings.ts';
import { eventually, findIds, id, startBench } from '../support/broker-bench.ts';
import { expectSameHoweverSplit } from '../support/conversation.ts';

async function client(trial, by, options) {
  const tap = await trial.tap(by, options);
  const { source, group, user, password } = trial.settings;
  const nc = await connect({ servers: `127.0.0.1:${tap.port}`, reconnect: false, user, pass: password });
  onTestFinished(() => nc.close());
  const js = nc.jetstream();
  async function fetch(count, consumer = group) {
    const batch = await (await js.consumers.get(source, consumer)).fetch({ max_messages: count, expires: 20_000 });
    return collect(batch);
  }
  return { ...tap, nc, js, fetch };
}

async function collect(messages) {
  const all = [];
  for await (const message of messages) all.push(message);
  return all;
}

describe('JetStream', () => {
  let bench;
  beforeAll(async () => {
    bench = await startBench(jetstream, jetstreamSettings, { kind: 'jetstream', user: 'app', password: 'p@ss"$word' });
  });
  afterAll(() => bench?.stop());

  test('names each step of a pull consumer, and knows what is owed by message', async () => {
    const trial = await bench.open({}, ['points.granted']);
    await trial.publish(1, 2, 3, 4, 5, 6);
    const worker = await client(trial, 'a');
    expect(worker.sightings).toEqual([]);
    const [first, second, third, fourth, fifth] = await worker.fetch(5);
    expect(worker.sightings[0]).toEqual({ saw: 'subscribed' });
    first.working();
    await worker.js.publish('points.granted', id(2));
    await expect(worker.js.publish('nowhere', id(2))).rejects.toThrow('503');
    await second.ackAck();
    third.nak(60_000);
    fourth.term();
    fifth.ack();
    await eventually(() => worker.story().slice(5)).toEqual([
      'publish id-002',
      'publish id-002',
      'ack id-002',
      'reject id-003',
      'reject id-004',
      'ack id-005',
    ]);

    expect(worker.steps()[0]).toMatchObject({ ids: [id(1)], facts: { streamSeq: 1, redelivered: false } });
    expect(worker.steps().slice(7)).toMatchObject([
      { answered: true },
      { facts: { requeue: true, delayMs: 60_000 } },
      { facts: { requeue: false } },
      { answered: false },
    ]);
    const replies = worker.sightings.filter(({ saw }) => saw === 'reply');
    expect(replies.map(({ error }) => error)).toEqual([undefined, '503', undefined]);
    expect(worker.sightings).toContainEqual({ saw: 'note', note: 'in-progress', ids: [id(1)] });
    expect(trial.session.redeliveryMs()).toBe(60_000);
    expect((await trial.session.finalRead()).owed).toEqual([id(1), id(3), id(6)]);
    expect(await trial.session.readOutput('points.granted')).toEqual([id(2)]);
    expect(trial.notes).toMatchObject([{ note: 'advisory', ids: [id(4)], facts: { advisory: 'MSG_TERMINATED' } }]);
    expectSameHoweverSplit(() => {
      const around = { ledger: new Ledger(), findIds, subjects: [] };
      return () => new NatsConversation('a', around);
    }, worker.connections);
  });

  test('goes by the push consumer that a client makes itself, whose acks are cumulative', async () => {
    const trial = await bench.open();
    const worker = await client(trial, 'a');
    const options = consumerOpts().durable('own').deliverTo(createInbox()).ackAll().ackWait(7000).manualAck();
    const subscription = await worker.js.subscribe(trial.settings.source, options);
    expect(worker.sightings).toContainEqual({ saw: 'subscribed' });
    await trial.publish(1, 2, 3, 4);
    for await (const message of subscription) {
      if (message.seq === 2 || message.seq === 3) await message.ackAck();
      if (message.seq === 4) break;
    }
    expect(worker.story().filter((step) => step.startsWith('ack'))).toEqual(['ack id-001 id-002', 'ack id-003']);
    expect(trial.session.redeliveryMs()).toBe(7000);
    expect(await trial.session.backlog()).toEqual({ owed: 1 });
    expect((await trial.session.finalRead()).owed).toEqual([id(4)]);
  });

  test('a consumer without acks is owed only what its filter matches and it has not been sent', async () => {
    const trial = await bench.open({ stream: { subjects: ['pay.*'] }, consumer: false });
    for (const [index, subject] of ['pay.eu', 'pay.us', 'pay.eu'].entries()) await trial.send(index + 1, { subject });
    const worker = await client(trial, 'a');
    const config = { name: 'own', ack_policy: AckPolicy.None, filter_subject: 'pay.eu' };
    await (await worker.nc.jetstreamManager()).consumers.add(trial.settings.source, config);
    await worker.fetch(1, 'own');
    expect(worker.steps()).toMatchObject([{ label: 'pay.eu', facts: { autoAck: true } }]);
    expect((await trial.session.finalRead()).owed).toEqual([id(3)]);
  });

  test("a message may wait for a pull to expire, or for a Nak's delay on top of a backoff", async () => {
    const trial = await bench.open({ consumer: { backoff: ['5s', '30s'], max_deliver: 5 } });
    await trial.publish(1);
    const worker = await client(trial, 'a');
    const [message] = await worker.fetch(1);
    expect(trial.session.redeliveryMs()).toBe(30_000);
    message.nak(15_000);
    await eventually(() => trial.session.redeliveryMs()).toBe(40_000);
    worker.nc.publish(
      `$JS.API.CONSUMER.MSG.NEXT.${trial.settings.source}.workers`,
      '{"batch":1,"expires":50000000000}',
    );
    await eventually(() => trial.session.redeliveryMs()).toBe(50_000);
  });

  test('caughtUp waits for an ack that is on its way, and not for one that is held', async () => {
    const trial = await bench.open();
    await trial.publish(1, 2);
    const holds = ({ kind, ids }) => kind === 'ack' && ids[0] === id(2);
    const worker = await client(trial, 'a', { delayMs: 200, holds });
    for (const message of await worker.fetch(2)) message.ack();
    await eventually(worker.story).toContain('ack id-002');
    await trial.session.caughtUp();
    expect(await trial.session.backlog()).toEqual({ owed: 1 });
  });

  test("fast-forwards what a dead process had or was being sent, once, and nobody else's", async () => {
    const trial = await bench.open({ consumer: { ack_wait: '1h' } });
    await trial.publish(1, 2, 3, 4);
    const bystander = await client(trial, 'b');
    await bystander.fetch(1);
    // It asks for more than there is, so its pull request is still waiting when it dies.
    const victim = await client(trial, 'a', { holds: ({ ids }) => ids[0] === id(3) });
    await victim.js.consumers
      .get(trial.settings.source, 'workers')
      .then((c) => c.fetch({ max_messages: 9 }))
      .then((batch) => void collect(batch).catch(() => {}));
    await eventually(victim.story).toEqual(['deliver id-002', 'deliver id-003']);
    await eventually(
      async () =>
        (await bystander.js.consumers.get(trial.settings.source, 'workers').then((c) => c.info())).num_pending,
    ).toBe(0);
    await victim.cut();

    expect(await trial.session.fastForward('a')).toEqual({ timer: 'AckWait', messages: 3 });
    const again = await bystander.fetch(3);
    expect(again.map(({ seq, info }) => [seq, info.deliveryCount])).toEqual([
      [2, 2],
      [3, 2],
      [4, 2],
    ]);
    expect(await trial.session.fastForward('a')).toBeUndefined();
  });

  test('a message without deliveries left is not owed, and is a dead letter once its advisory is kept', async () => {
    const trial = await bench.open({ consumer: { max_deliver: 1 }, deadLetters: { advisories: 'GIVEN_UP' } });
    await trial.publish(1, 2, 3);
    const [dead, alive] = [await client(trial, 'a'), await client(trial, 'b')];
    await dead.fetch(1);
    await alive.fetch(1);
    await dead.cut();
    await trial.session.fastForward('a');
    await eventually(() => trial.session.backlog()).toEqual({ owed: 2, deadLetters: 1 });
    expect(await trial.session.finalRead()).toMatchObject({
      owed: [id(3)],
      deadLetters: [{ id: id(1), facts: { advisory: 'MAX_DELIVERIES' } }],
    });
  });

  test('the producer tells confirmed, refused and unsent apart, across a restart', async () => {
    const trial = await bench.open();
    expect(await trial.send(1, { publishId: 'p' })).toMatchObject({
      outcome: 'confirmed',
      facts: { duplicate: false },
    });
    expect(await trial.send(1, { publishId: 'p' })).toMatchObject({ outcome: 'confirmed', facts: { duplicate: true } });
    expect(await trial.send(2, { subject: 'nowhere' })).toMatchObject({ outcome: 'refused' });
    expect(await trial.send(2, { body: Buffer.alloc(2 ** 21) })).toMatchObject({ outcome: 'refused' });
    await bench.nodes[0].stop('kill');
    await eventually(() => trial.send(2)).toEqual({ outcome: 'unsent' });
    await bench.nodes[0].start();
    await bench.admin.recovered();
    await trial.publish(3, 4, 5);
    expect((await trial.session.finalRead()).owed).toEqual([1, 3, 4, 5].map(id));
  });

  test('a client that wants TLS is told so', async () => {
    const trial = await bench.open();
    const [hello, hangUp] = [await trial.tap('a'), await trial.tap('b')];
    await expect(connect({ port: hello.port, tls: { handshakeFirst: true }, reconnect: false })).rejects.toThrow();
    await eventually(() => hello.sightings).toContainEqual({
      saw: 'unsupported',
      reason: expect.stringContaining('TLS'),
    });
    await expect(connect({ port: hangUp.port, tls: {}, reconnect: false })).rejects.toThrow();
    await hangUp.cut();
    expect(hangUp.sightings).toMatchObject([{ saw: 'note', facts: { hint: expect.stringContaining('TLS') } }]);
  });
});

test('core NATS: a publish after the subscription was seen reaches it, and nothing is ever owed', async () => {
  const bench = await startBench(nats, natsSettings, { kind: 'nats' });
  onTestFinished(bench.stop);
  const trial = await bench.open({}, ['out']);
  const worker = await client(trial, 'a', { delayMs: 200 });
  worker.nc.subscribe('unrelated');
  await worker.nc.flush();
  expect(worker.sightings).toEqual([]);
  worker.nc.subscribe(trial.settings.source, { callback: (_, { data }) => worker.nc.publish('out', data) });
  await eventually(() => worker.sightings).toEqual([{ saw: 'subscribed' }]);
  await trial.publish(1, 2);
  await eventually(() => trial.session.readOutput('out')).toEqual([id(1), id(2)]);
  expect(worker.steps()[0]).toMatchObject({ kind: 'deliver', facts: { autoAck: true } });
  expect((await trial.session.finalRead()).owed).toEqual([]);
});

test('a cluster advertises no address, and is read and fast-forwarded after its leader is killed', async () => {
  const bench = await startBench(jetstream, jetstreamSettings, { kind: 'jetstream', nodes: 3 });
  onTestFinished(bench.stop);
  const trial = await bench.open({ consumer: { ack_wait: '1h' } });
  await trial.publish(1, 2, 3);
  const leader = await trial.session.leader();
  const worker = await client(trial, 'a', { node: (leader + 1) % 3 });
  expect(worker.nc.info.connect_urls ?? []).toEqual([]);
  await (await worker.fetch(2))[1].ackAck();

  await bench.nodes[leader].stop('kill');
  await eventually(() => trial.session.leader()).not.toBe(leader);
  await worker.cut();
  expect(await trial.session.fastForward('a')).toMatchObject({ messages: 1 });
  expect((await trial.session.finalRead()).owed).toEqual([id(1), id(3)]);
  await bench.nodes[leader].start();
  await bench.admin.recovered();
});
