import type { Redis } from 'ioredis';
import type { Facts } from '../../history/events.ts';
import type { Remains } from '../broker.ts';
import { groupsOf, pendingEntries, streamIds, type GroupInfo } from './keys.ts';
import { entryKey } from './ledger.ts';
import { RedisSession } from './session.ts';
import type { StreamSettings } from './settings.ts';

/** For a client that compares idle times itself, or has not claimed yet. */
const UNKNOWN_MIN_IDLE_MS = 3_600_000;
/** In one step, so that an entry that another consumer has just claimed is not taken back. */
const AGE = `
  local group, entry, consumer, idle = unpack(ARGV)
  if #redis.call('XPENDING', KEYS[1], group, entry, entry, 1, consumer) == 0 then return end
  redis.call('XCLAIM', KEYS[1], group, consumer, 0, entry, 'IDLE', idle, 'JUSTID')`;

/** Owes what a group in use has not read, or has pending. */
export class StreamSession extends RedisSession<StreamSettings> {
  async open(): Promise<void> {
    const { declare, source, group } = this.settings;
    if (declare) await (await this.admin.get()).xgroup('CREATE', source, group, '0', 'MKSTREAM');
  }

  /** Ages the process's pending entries. They keep their owner and their count: claiming them is up to the clients. */
  async fastForward(by: string): Promise<Facts | undefined> {
    const redis = await this.admin.get();
    const { source } = this.settings;
    const idleMs = this.ledger.minIdleMs === undefined ? UNKNOWN_MIN_IDLE_MS : this.ledger.minIdleMs + 1;
    const aged = [];
    for (const { name } of await this.groups(redis)) {
      for (const { entry, consumer } of await pendingEntries(redis, source, name)) {
        const delivered = this.ledger.delivered.get(entryKey(source, name, entry));
        // Without a holder, it was sent to that consumer and never reached its tap.
        if ((delivered?.holder ?? this.ledger.groups.get(name)?.get(consumer)) !== by) continue;
        if (delivered) delivered.holder = undefined;
        aged.push(redis.eval(AGE, 1, source, name, entry, consumer, idleMs));
      }
    }
    await Promise.all(aged);
    return aged.length > 0 ? { timer: 'idle time', messages: aged.length } : undefined;
  }

  async replay(how: 'reset' | 'recreate'): Promise<void> {
    const redis = await this.admin.get();
    const { source } = this.settings;
    for (const { name } of await this.groups(redis)) {
      if (how === 'reset') await redis.xgroup('SETID', source, name, 0);
      else await redis.multi().xgroup('DESTROY', source, name).xgroup('CREATE', source, name, 0).exec();
    }
  }

  protected async countOwed(redis: Redis): Promise<number> {
    let owed = 0;
    for (const group of await this.groups(redis))
      owed += group.pending + (group.lag ?? (await this.unread(redis, group)).length);
    return owed;
  }

  protected async readOwed(redis: Redis): Promise<Omit<Remains, 'deadLetters'>> {
    const { source } = this.settings;
    const owed: string[][] = [];
    const state = [];
    for (const group of await this.groups(redis)) {
      const pending = await pendingEntries(redis, source, group.name);
      // An entry that was deleted or trimmed stays pending, but its message is gone.
      const stored = pending[0] && (await streamIds(redis, source, this.context.findIds, pending[0].entry));
      const unread = await this.unread(redis, group);
      owed.push(
        pending.flatMap(({ entry }) => stored?.get(entry) ?? []),
        unread,
      );
      state.push({ facts: { group: group.name, pending: group.pending, lag: unread.length } });
    }
    return { owed: [...new Set(owed.flat())], state };
  }

  /** Those in use that exist. The declared one stands in until the source is read in some way. */
  private async groups(redis: Redis): Promise<GroupInfo[]> {
    const { groups, groupless } = this.ledger;
    const names = groups.size > 0 || groupless ? [...groups.keys()] : [this.settings.group];
    return (await groupsOf(redis, this.settings.source)).filter(({ name }) => names.includes(name));
  }

  private async unread(redis: Redis, group: GroupInfo): Promise<string[]> {
    const start = `(${group['last-delivered-id']}`;
    return [...(await streamIds(redis, this.settings.source, this.context.findIds, start)).values()];
  }
}
