import type { Redis } from 'ioredis';
import type { Address } from '../../runtime/service.ts';
import { until } from '../../waiting.ts';
import type { Conversation } from '../../wire/protocol.ts';
import type { Backlog, BrokerSession, Producer, ProducerOptions, Remains, SessionContext } from '../broker.ts';
import type { Redial } from '../redial.ts';
import { clientOf } from './client.ts';
import { RedisConversation } from './conversation.ts';
import { listIds, streamIds } from './keys.ts';
import { Ledger } from './ledger.ts';
import { RedisProducer } from './producer.ts';
import type { Settings } from './settings.ts';

/** Reached only when a fault, or a blocking read on the same connection, keeps a command waiting. */
const LONGEST_WAIT_MS = 3000;

/** What streams and lists have in common. */
export abstract class RedisSession<S extends Settings> implements BrokerSession {
  protected readonly ledger: Ledger;

  constructor(
    protected readonly settings: S,
    protected readonly context: SessionContext,
    protected readonly admin: Redial<Redis>,
  ) {
    this.ledger = new Ledger(settings.source, context.findIds);
  }

  abstract open(): Promise<void>;
  protected abstract countOwed(redis: Redis): Promise<number>;
  protected abstract readOwed(redis: Redis): Promise<Omit<Remains, 'deadLetters'>>;

  converse(by: string): Conversation {
    return new RedisConversation(by, this.ledger);
  }

  producer([tap]: Address[], { confirm, timeoutMs }: ProducerOptions): Producer {
    return new RedisProducer(this.settings, clientOf(tap as Address, this.settings, timeoutMs), confirm);
  }

  async backlog(): Promise<Backlog> {
    const redis = await this.admin.get();
    const owed = await this.countOwed(redis);
    const key = this.settings.deadLetters;
    if (key === undefined) return { owed };
    return { owed, deadLetters: await ((await redis.type(key)) === 'stream' ? redis.xlen(key) : redis.llen(key)) };
  }

  async caughtUp(): Promise<void> {
    const { unanswered } = this.ledger;
    const passed = [...unanswered];
    await until(() => !passed.some((command) => unanswered.has(command)), LONGEST_WAIT_MS);
  }

  redeliveryMs(): number {
    return this.ledger.redeliveryMs();
  }

  async readOutput(key: string): Promise<string[]> {
    const redis = await this.admin.get();
    const { findIds } = this.context;
    const type = await redis.type(key);
    if (type === 'none') return [];
    if (type === 'stream') return [...(await streamIds(redis, key, findIds)).values()];
    const ids = await listIds(redis, key, findIds);
    return this.ledger.pushedLeft.has(key) ? ids.reverse() : ids;
  }

  async finalRead(): Promise<Remains> {
    await this.caughtUp();
    const { deadLetters } = this.settings;
    const dead = deadLetters === undefined ? [] : await this.readOutput(deadLetters);
    return { ...(await this.readOwed(await this.admin.get())), deadLetters: dead.map((id) => ({ id })) };
  }

  async close(): Promise<void> {
    const redis = await this.admin.get();
    const { ledger, context, settings } = this;
    const keys = [settings.source, settings.deadLetters ?? [], ...context.outputs, ...ledger.processing].flat();
    await (context.exclusive ? redis.flushall() : redis.unlink(keys));
  }
}
