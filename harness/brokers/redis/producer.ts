import type { Redis } from 'ioredis';
import type { Outgoing, Producer, Sent } from '../broker.ts';
import type { Redial } from '../redial.ts';
import type { Settings } from './settings.ts';

/** The reply to XADD or a push is the confirm. */
export class RedisProducer implements Producer {
  constructor(
    private readonly settings: Settings,
    private readonly client: Redial<Redis>,
    private readonly confirm: boolean,
  ) {}

  connect(): Promise<unknown> {
    return this.client.get();
  }

  async send(message: Outgoing): Promise<Sent> {
    const redis = await this.client.get().catch(() => undefined);
    if (redis?.status !== 'ready') return { outcome: 'unsent' };
    const sent = this.add(redis, message).catch(({ name, message: error }: Error): Sent => {
      return { outcome: name === 'ReplyError' ? 'refused' : 'unknown', facts: { error } };
    });
    return this.confirm ? sent : { outcome: 'confirmed' };
  }

  async close(): Promise<void> {
    (await this.client.current())?.disconnect();
  }

  private async add(redis: Redis, { subject: key = this.settings.source, body, headers }: Outgoing): Promise<Sent> {
    if (this.settings.kind === 'redis-list') {
      await redis.call(this.settings.push, key, body);
      return { outcome: 'confirmed' };
    }
    const entry = await redis.xadd(key, '*', 'body', body, ...Object.entries(headers).flat());
    return { outcome: 'confirmed', facts: { entry: String(entry) } };
  }
}
