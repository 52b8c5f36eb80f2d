import type { Redis } from 'ioredis';
import type { Remains } from '../broker.ts';
import { listIds } from './keys.ts';
import { RedisSession } from './session.ts';
import type { ListSettings } from './settings.ts';

/** Owes what is in the source and in the processing lists. Nothing but a client ever moves an item back. */
export class ListSession extends RedisSession<ListSettings> {
  open(): Promise<void> {
    if (this.settings.processing !== undefined) this.ledger.processing.add(this.settings.processing);
    return Promise.resolve();
  }

  protected async countOwed(redis: Redis): Promise<number> {
    // All at one instant: an item may be moving between them.
    const lengths = await redis.multi(this.lists().map((key) => ['llen', key])).exec();
    return (lengths ?? []).reduce((sum, [, length]) => sum + Number(length), 0);
  }

  protected async readOwed(redis: Redis): Promise<Omit<Remains, 'deadLetters'>> {
    const lists = await Promise.all(
      this.lists().map(async (list) => ({ list, ids: await listIds(redis, list, this.context.findIds) })),
    );
    return {
      owed: [...new Set(lists.flatMap(({ ids }) => ids))],
      state: lists.map(({ list, ids }) => ({
        facts: { list, length: ids.length, processing: list !== this.settings.source },
      })),
    };
  }

  private lists(): string[] {
    return [...new Set([this.settings.source, ...this.ledger.processing])];
  }
}
