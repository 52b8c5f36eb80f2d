// One trial's use of RabbitMQ.
import type { Address } from '../../runtime/service.ts';
import { poll } from '../../waiting.ts';
import type { Conversation } from '../../wire/protocol.ts';
import { isConsumer } from '../broker.ts';
import type { Backlog, BrokerSession, Producer, ProducerOptions, Remains, SessionContext } from '../broker.ts';
import type { Cluster } from './cluster.ts';
import { deathOf, replay } from './dead-letters.ts';
import { flood } from './flood.ts';
import type { QueueState } from './inspector.ts';
import { RabbitProducer } from './producer.ts';
import { QueueReader } from './queue-reader.ts';
import type { RabbitSettings } from './settings.ts';
import { declare, declaredNames, remove, setPolicies, type Names } from './topology.ts';
import { Traffic } from './traffic.ts';
import { AmqpConversation } from './wire.ts';

/** Bytes that a toxic has swallowed never arrive. */
const CATCH_UP_LIMIT_MS = 3000;

const count = (queues: QueueState[]): number => queues.reduce((sum, { ready, unacked }) => sum + ready + unacked, 0);

export class RabbitSession implements BrokerSession {
  private readonly traffic: Traffic;
  private readonly reader: QueueReader;
  private readonly declared: Names;
  private longestTtlMs = 0;
  private alarmed = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly settings: RabbitSettings,
    private readonly context: SessionContext,
    private readonly onClose: () => void,
  ) {
    // Behind an exchange, the consumer may bind a queue of any name.
    const anyQueue = settings.publish.exchange !== '' && !settings.declare;
    const receivesWorkload = (queue: string): boolean =>
      queue === settings.source || (anyQueue && !queue.startsWith('amq.rabbitmq.reply-to'));
    this.traffic = new Traffic(context.findIds, receivesWorkload, context.outputs);
    this.reader = new QueueReader(cluster, context.findIds);
    this.declared = declaredNames(settings, context.outputs);
  }

  async open(): Promise<void> {
    await setPolicies(this.cluster, this.settings);
    await declare(this.cluster, this.settings, this.context.outputs);
  }

  /** After a restart. Declares again what was transient, as an application would, and waits for the queues. */
  async recover(): Promise<void> {
    const { queue, queues, exchanges } = this.settings;
    if ([queue, ...queues, ...exchanges].some(({ durable }) => !durable))
      await declare(this.cluster, this.settings, this.context.outputs);
    await this.queues();
  }

  converse(by: string): Conversation {
    return new AmqpConversation(this.traffic, isConsumer(by));
  }

  producer(taps: Address[], options: ProducerOptions): Producer {
    return new RabbitProducer(this.settings, taps, options);
  }

  async backlog(): Promise<Backlog> {
    let queues = await this.queues();
    // Queues are counted one after another, so a message on its way between two can slip through a single look.
    if (count(this.owing(queues)) === 0 && this.owing(queues).length > 1) queues = await this.queues();
    const owing = this.owing(queues);
    const consumed = owing.filter(({ name }) => this.isConsumed(name));
    const dead = queues.filter((queue) => !owing.includes(queue) && consumed.some((from) => deadLetters(from, queue)));
    this.longestTtlMs = Math.max(0, ...owing.map((queue) => (consumed.includes(queue) ? 0 : (queue.ttlMs ?? 0))));
    return { owed: count(owing), deadLetters: count(dead) };
  }

  /**
   * A channel drops the acks in its mailbox when its connection dies. So this waits until the broker has read as many
   * bytes as each tap has passed on, and then until its channels have worked through them.
   */
  async caughtUp(): Promise<void> {
    const open = this.traffic.openConnections;
    const behind = [...open].filter(({ passed, applied }) => passed > applied).map((at) => ({ at, goal: at.passed }));
    if (behind.length === 0) return;
    const hasRead = (received: number[]): boolean => {
      const unclaimed = received.toSorted((a, b) => a - b);
      // Behind Toxiproxy, only its length tells which of the broker's connections is which.
      return behind.every(({ at, goal }) => {
        const index = unclaimed.findIndex((bytes) => bytes >= goal && bytes <= at.passed);
        return !open.has(at) || (index >= 0 && unclaimed.splice(index, 1).length > 0);
      });
    };
    await poll(async () => hasRead(await this.cluster.flush()), CATCH_UP_LIMIT_MS);
    for (const { at, goal } of behind) at.applied = goal;
  }

  /** RabbitMQ requeues as a connection closes. Only retry queues and half-open connections make a message wait. */
  redeliveryMs(): number {
    return Math.max(this.longestTtlMs, this.traffic.expirationMs, this.traffic.halfOpenMs);
  }

  async readOutput(name: string): Promise<string[]> {
    return (await this.reader.read([name])).flatMap(({ ids }) => ids);
  }

  async finalRead(): Promise<Remains> {
    // An exclusive queue cannot be read by others, and goes with its connection.
    const queues = (await this.queues()).filter(({ exclusive }) => !exclusive);
    const owing = new Set(this.owing(queues).map(({ name }) => name));
    const remains: Remains = { owed: [], deadLetters: [], state: [] };
    for (const found of await this.reader.read(queues.map(({ name }) => name))) {
      const { queue, ids } = found;
      const death = deathOf(found, this.traffic);
      for (const id of ids) {
        if (owing.has(queue)) remains.owed.push(id);
        else if (death) remains.deadLetters.push({ id, facts: { queue, ...death } });
        else remains.state.push({ id, facts: { queue } });
      }
    }
    // Puts them back, for whoever looks inside after a failure.
    await this.reader.close();
    return remains;
  }

  async leader(): Promise<number> {
    const [source] = await this.cluster.ask('queues', [this.settings.source]);
    if (!source) throw new Error(`the queue ${this.settings.source} does not exist`);
    return this.cluster.nodes.findIndex(({ service }) => source.leader.startsWith(`${service.name}@`));
  }

  async memoryAlarm(raised: boolean): Promise<void> {
    this.alarmed = raised;
    const alarms = await Promise.all(this.cluster.inspectors.map((ask) => ask('memory-alarm', raised)));
    if (alarms.includes(!raised)) throw new Error(`the memory alarm was not ${raised ? 'raised' : 'cleared'}`);
  }

  async flood(): Promise<boolean> {
    const alarm = await flood(this.cluster, this.settings);
    this.context.note('flood', { alarm });
    return alarm;
  }

  async replayDeadLetters(): Promise<string[]> {
    const queues = await this.queues();
    const owing = this.owing(queues);
    const others = queues.filter((queue) => !owing.includes(queue) && !queue.exclusive);
    return replay(this.cluster, others, this.traffic, this.settings.source);
  }

  async deleteSource(): Promise<() => Promise<void>> {
    await this.cluster.withChannel((channel) => channel.deleteQueue(this.settings.source));
    return () => declare(this.cluster, this.settings, this.context.outputs);
  }

  async close(): Promise<void> {
    this.onClose();
    if (this.alarmed) await this.memoryAlarm(false);
    await this.reader.close();
    const present = await this.cluster.ask('names');
    // On a shared broker, a name that a consumer made is this trial's only if it is built on the source's.
    const own = (kind: keyof Names): string[] =>
      present[kind].filter(
        (name) => this.context.exclusive || this.declared[kind].includes(name) || name.includes(this.settings.source),
      );
    await remove(this.cluster, this.settings, { queues: own('queues'), exchanges: own('exchanges') });
  }

  /** The trial's queues, but for its outputs. */
  private async queues(): Promise<QueueState[]> {
    const { declaredQueues, consumedQueues } = this.traffic;
    const known = [this.settings.source, ...this.declared.queues, ...declaredQueues, ...consumedQueues];
    const queues = await this.cluster.ask('queues', this.context.exclusive ? null : known);
    return queues.filter(({ name }) => name === this.settings.source || !this.context.outputs.includes(name));
  }

  private isConsumed(queue: string): boolean {
    return queue === this.settings.source || this.traffic.consumedQueues.has(queue);
  }

  /** The queues that are consumed, and the retry queues, from which messages expire into those. */
  private owing(queues: QueueState[]): QueueState[] {
    const owing = new Set(queues.filter(({ name }) => this.isConsumed(name)));
    const expiring = queues.filter(({ ttlMs }) => ttlMs !== null || this.traffic.expirationMs > 0);
    // A Set's loop also visits what is added on the way, which follows chains of retry queues.
    for (const target of owing) for (const queue of expiring) if (deadLetters(queue, target)) owing.add(queue);
    return [...owing];
  }
}

const deadLetters = (from: QueueState, to: QueueState): boolean => from.deadLettersTo.includes(to.name);
