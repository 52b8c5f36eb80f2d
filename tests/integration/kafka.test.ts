import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../harness/brokers/kafka/admin/cluster.ts';
import { classicMembers } from '../../harness/brokers/kafka/admin/groups.ts';
import { createTopics } from '../../harness/brokers/kafka/admin/topics.ts';
import { api } from '../../harness/brokers/kafka/protocol/api.ts';
import { array, int16, struct } from '../../harness/brokers/kafka/protocol/fields.ts';
import { ConsumerGroupHeartbeat, JoinGroup } from '../../harness/brokers/kafka/protocol/group-apis.ts';
import { followers } from '../../harness/brokers/kafka/wire/conversation.ts';
import { id } from '../support/broker-bench.ts';
import { startKafka } from '../support/kafka.ts';

const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 10 });

/** Far longer than any test waits: what hangs on it fails. */
const SESSION_MS = 600_000;
const NO_RETRY = { retries: 0, restartOnFailure: async () => false };

async function client(trial, by) {
  const tap = await trial.tap(by);
  const kafka = (retry) =>
    new kafkajs.Kafka({ brokers: tap.url.split(','), logLevel: kafkajs.logLevel.NOTHING, retry });
  async function connected(made) {
    onTestFinished(() => made.disconnect());
    await made.connect();
    return made;
  }
  async function consume({ topics = ['payments'], ...more } = {}) {
    const timers = {
      sessionTimeout: SESSION_MS,
      rebalanceTimeout: SESSION_MS,
      heartbeatInterval: 20,
      maxWaitTimeInMs: 20,
    };
    const consumer = await connected(kafka(NO_RETRY).consumer({ groupId: 'billing', ...timers, ...more }));
    await consumer.subscribe({ topics });
    await consumer.run({ autoCommit: false, eachMessage: async () => {} });
    await eventually(tap.isSubscribed).toBe(true);
    return consumer;
  }
  const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
  return { ...tap, consume, producer: (more) => connected(kafka().producer({ createPartitioner, ...more })) };
}

/** For requests that kafkajs cannot send. */
async function rawClient(trial, by) {
  const tap = await trial.tap(by);
  const cluster = new Cluster(tap.addresses);
  onTestFinished(() => cluster.close());
  return { ...tap, send: (...request) => cluster.send(0, ...request) };
}

const write = (producer, topic, seq) => producer.send({ topic, messages: [{ value: id(seq) }] });
const rebalances = (...taps) =>
  taps.flatMap(({ sightings }) => sightings.flatMap(({ note, facts }) => (note === 'rebalance' ? facts : [])));

describe('one node', () => {
  let kafka;
  beforeAll(async () => void (kafka = await startKafka()));
  afterAll(() => kafka?.stop());

  test('the wire knows every version that the broker takes', async () => {
    const keys = array(struct({ key: int16, oldest: int16, newest: int16 }));
    const ApiVersions = api({
      key: 18,
      flexibleSince: 3,
      request: struct({}),
      response: struct({ error: int16, keys }),
    });
    const offered = await (await rawClient(await kafka.open(), 'a')).send(ApiVersions, 0, {});
    const followed = offered.keys.filter(({ key }) => followers.has(key));
    expect(followed).toHaveLength(followers.size);
    expect(followed.filter(({ key, newest }) => newest > followers.get(key).api.newest)).toEqual([]);
  });

  test.each([1, 2])('tells what is owed, dead-lettered and put out, on fresh state (trial %i)', async () => {
    const trial = await kafka.open({ topics: [{ name: 'retry' }] }, ['out']);
    expect(await trial.session.backlog()).toEqual({ owed: 0, partitions: { 0: 0 }, deadLetters: 0 });
    const worker = await client(trial, 'a');
    const consumer = await worker.consume({ topics: ['payments', 'retry'] });
    await trial.publish(1, 2, 3, 4);
    await eventually(worker.story).toEqual([1, 2, 3, 4].map((seq) => `deliver ${id(seq)}`));
    const producer = await worker.producer();
    await write(producer, 'out', 1);
    await write(producer, 'failed', 2);
    await write(producer, 'retry', 3);
    await consumer.commitOffsets([{ topic: 'payments', partition: 0, offset: '3' }]);

    expect(worker.story()).toContain('ack id-001 id-002 id-003');
    expect(rebalances(worker)).toMatchObject([{ generation: 1, members: 1 }]);
    expect(trial.session.redeliveryMs()).toBe(SESSION_MS);
    trial.session.converse('a').silenced();
    expect(trial.session.redeliveryMs()).toBe(SESSION_MS + 60_000);
    expect(await trial.session.backlog()).toEqual({ owed: 2, partitions: { 0: 1, 'retry/0': 1 }, deadLetters: 1 });
    expect(await trial.session.readOutput('out')).toEqual(['id-001']);
    // The member stays behind, as a killed one would.
    await worker.close();
    expect(await trial.session.finalRead()).toMatchObject({
      owed: ['id-004', 'id-003'],
      deadLetters: [{ id: 'id-002', facts: { topic: 'failed', partition: 0, offset: 0 } }],
    });
  });

  test('goes by the group that the consumer really uses, and sets its starting offsets', async () => {
    const trial = await kafka.open();
    const first = await client(trial, 'a');
    await first.consume({ groupId: 'its-own' });
    await trial.publish(1, 2);
    await first.close();
    await trial.session.fastForward('a');
    const second = await client(trial, 'b');
    const consumer = await second.consume({ groupId: 'its-own' });
    await eventually(second.story).toEqual(['deliver id-001', 'deliver id-002']);
    await consumer.commitOffsets([{ topic: 'payments', partition: 0, offset: '1' }]);
    expect((await trial.session.finalRead()).owed).toEqual(['id-002']);
  });

  test('a member with nothing assigned is subscribed, and the rebalance is noted', async () => {
    const trial = await kafka.open();
    const members = [await client(trial, 'a'), await client(trial, 'b')];
    for (const member of members) await member.consume();
    await eventually(() => rebalances(...members).at(-1)).toMatchObject({
      members: 2,
      assignment: expect.stringMatching(/^a: (nothing; b: payments\[0\]|payments\[0\]; b: nothing)$/),
    });
  });

  const subscription = kafkajs.AssignerProtocol.MemberMetadata.encode({ version: 0, topics: ['payments'] });
  const join = {
    groupId: 'billing',
    sessionTimeoutMs: SESSION_MS,
    rebalanceTimeoutMs: SESSION_MS,
    protocolType: 'consumer',
    protocols: [{ name: 'RoundRobinAssigner', metadata: subscription }],
  };
  const joinByHeartbeat = {
    groupId: 'billing',
    memberId: 'YS1tZW1iZXItb2YtODQ4IQ',
    rebalanceTimeoutMs: SESSION_MS,
    subscribedTopicNames: ['payments'],
    topics: [],
  };

  test.each([
    ['that was only told its id', JoinGroup, 5, join],
    ['that never synced', JoinGroup, 2, join],
    ['that is static', JoinGroup, 9, { ...join, instanceId: 'pod-0' }],
    ['of the consumer protocol', ConsumerGroupHeartbeat, 1, joinByHeartbeat],
    [
      'that is static, of the consumer protocol',
      ConsumerGroupHeartbeat,
      1,
      { ...joinByHeartbeat, instanceId: 'pod-0' },
    ],
  ])('fast-forward removes a member %s', async (_name, ...request) => {
    const trial = await kafka.open();
    const gone = await rawClient(trial, 'a');
    await gone.send(...request);
    await gone.close();
    expect(await trial.session.fastForward('a')).toEqual({ removedMembers: 1 });
    expect(await trial.session.fastForward('a')).toBeUndefined();
    const successor = await client(trial, 'b');
    await successor.consume();
    expect(rebalances(successor).at(-1).assignment).toBe('b: payments[0]');
  });

  test('fast-forward removes a member that died before it was told its id, and no other', async () => {
    const trial = await kafka.open();
    const [first, second] = [await rawClient(trial, 'a'), await rawClient(trial, 'b')];
    await first.send(JoinGroup, 2, join);
    // Its answer waits for the first member to join again, which it never does.
    second.send(JoinGroup, 2, join).catch(() => {});
    const observer = new Cluster([kafka.nodes[0].address('admin')]);
    onTestFinished(() => observer.close());
    await eventually(() => classicMembers(observer, 'billing')).toHaveLength(2);
    await second.close();
    expect(await trial.session.fastForward('b')).toEqual({ removedMembers: 1 });
    expect(await trial.session.fastForward('a')).toEqual({ removedMembers: 1 });
  });

  test('fast-forward aborts an open transaction, which hides later outputs until then', async () => {
    const trial = await kafka.open({}, ['out']);
    const [first, second] = [await client(trial, 'a'), await client(trial, 'b')];
    const open = await (await first.producer({ transactionalId: 'a' })).transaction();
    await write(open, 'out', 1);
    const committed = await (await second.producer({ transactionalId: 'b' })).transaction();
    await write(committed, 'out', 2);
    await committed.commit();
    expect(await trial.session.readOutput('out')).toEqual([]);
    expect(await trial.session.fastForward('a')).toEqual({ removedMembers: 0, abortedTransactions: 1 });
    expect(await trial.session.readOutput('out')).toEqual(['id-002']);
  });

  test('the producer keeps order, and tells refused, unknown and unsent apart', async () => {
    const trial = await kafka.open({ config: { 'max.message.bytes': 2000 } });
    const seqs = Array.from({ length: 50 }, (_, index) => index + 1);
    expect(await trial.publish(...seqs)).toEqual(seqs.map(() => ({ outcome: 'confirmed' })));
    expect(await trial.send(51, { body: Buffer.alloc(3000) })).toEqual({
      outcome: 'refused',
      facts: { error: 'MESSAGE_TOO_LARGE' },
    });
    expect((await loseReply(trial, () => trial.send(52))).outcome).toBe('unknown');
    await trial.producerTap.close();
    expect((await trial.send(53)).outcome).toBe('unsent');
    expect(await trial.session.readOutput('payments')).toEqual([...seqs, 52].map(id));
  });

  test('an idempotent producer sends again by itself, and the broker keeps one copy', async () => {
    const trial = await kafka.open({ idempotent: true });
    expect((await loseReply(trial, () => trial.send(1))).outcome).toBe('confirmed');
    await trial.send(2);
    expect(trial.producerTap.story()).toEqual(['publish id-001', 'publish id-001', 'publish id-002']);
    expect(await trial.session.readOutput('payments')).toEqual(['id-001', 'id-002']);
  });

  test("a topic that the broker refuses is reported in the broker's words", async () => {
    await expect(kafka.open({ config: { 'retention.sm': 1 } })).rejects.toThrow(/create payments: .*retention\.sm/);
  });

  test('it stays the leader when it gets no CPU for seconds, and is let back in after SIGKILL', async () => {
    const trial = await kafka.open();
    const [node] = kafka.nodes;
    const observer = new Cluster([node.address('admin')]);
    onTestFinished(() => observer.close());
    for (const seq of [1, 2]) {
      await node.pause();
      await sleep(2500);
      await node.resume();
      await trial.publish(seq);
    }
    // The controller works in order, so the node has heard of any fencing once it knows this topic.
    await createTopics(observer, [{ name: 'later', partitions: 1, config: {} }]);
    expect((await observer.view(['payments'])).topics[0].partitions).toMatchObject([{ leaderId: 0, leaderEpoch: 0 }]);

    await node.stop('kill');
    await node.start();
    await kafka.admin.recovered();
    expect((await trial.session.finalRead()).owed).toEqual(['id-001', 'id-002']);
  });
});

function loseReply({ producerTap }, send) {
  producerTap.holds = ({ saw }) => {
    if (saw !== 'reply') return false;
    producerTap.holds = () => false;
    return producerTap.cut();
  };
  return send();
}

test('three nodes with a password: clients learn only their own taps, and records outlive the leader', async () => {
  const login = { user: 'app', password: ' p@ss"\\wörd;' };
  const kafka = await startKafka({ nodes: 3, ...login, config: { 'min.insync.replicas': 2 } });
  onTestFinished(() => kafka.stop());
  const trial = await kafka.open();
  const connectTo = async ({ url }, password) => {
    const sasl = { mechanism: 'plain', username: login.user, password };
    const admin = new kafkajs.Kafka({ brokers: url.split(','), sasl, retry: NO_RETRY, logLevel: 0 }).admin();
    await admin.connect();
    return admin.describeCluster().finally(() => admin.disconnect());
  };
  const tap = await trial.tap('a');
  await expect(connectTo(tap, 'wrong')).rejects.toThrow(/Invalid username or password/);
  const { brokers } = await connectTo(tap, login.password);
  expect(brokers.sort((a, b) => a.nodeId - b.nodeId)).toMatchObject(tap.addresses);

  expect(await trial.publish(1)).toEqual([{ outcome: 'confirmed' }]);
  const leader = await trial.session.leader();
  await kafka.nodes[leader].stop('kill');
  await eventually(async () => (await trial.send(2)).outcome).toBe('confirmed');
  expect(await trial.session.leader()).not.toBe(leader);
  await kafka.nodes[leader].start();
  await kafka.admin.recovered();
  expect((await trial.session.finalRead()).owed).toEqual(['id-001', 'id-002']);
});
