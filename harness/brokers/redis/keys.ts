// Reading whole streams and lists, a page at a time.
import type { Redis } from 'ioredis';
import type { FindIds } from '../../wire/protocol.ts';

const PAGE = 1000;

export interface Pending {
  entry: string;
  consumer: string;
}

/** The id in each entry from `start` on, by entry id. */
export async function streamIds(
  redis: Redis,
  key: string,
  findIds: FindIds,
  start = '-',
): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (;;) {
    const page = await redis.xrangeBuffer(key, start, '+', 'COUNT', PAGE);
    for (const [entry, fields] of page) {
      const [id] = fields.flatMap((field) => findIds(field));
      if (id !== undefined) ids.set(entry.toString(), id);
      start = `(${entry.toString()}`;
    }
    if (page.length < PAGE) return ids;
  }
}

/** From left to right. */
export async function listIds(redis: Redis, key: string, findIds: FindIds): Promise<string[]> {
  const ids: string[] = [];
  for (let start = 0; ; start += PAGE) {
    const page = await redis.lrangeBuffer(key, start, start + PAGE - 1);
    ids.push(...page.flatMap((item) => findIds(item)[0] ?? []));
    if (page.length < PAGE) return ids;
  }
}

export async function pendingEntries(redis: Redis, key: string, group: string): Promise<Pending[]> {
  const pending: Pending[] = [];
  for (;;) {
    const start = pending.length > 0 ? `(${pending.at(-1)?.entry}` : '-';
    const page = (await redis.xpending(key, group, start, '+', PAGE)) as [string, string][];
    pending.push(...page.map(([entry, consumer]) => ({ entry, consumer })));
    if (page.length < PAGE) return pending;
  }
}

export interface GroupInfo {
  name: string;
  pending: number;
  'last-delivered-id': string;
  /** Null when deletions keep the server from telling. */
  lag: number | null;
}

export async function groupsOf(redis: Redis, key: string): Promise<GroupInfo[]> {
  if (!(await redis.exists(key))) return [];
  const groups = (await redis.xinfo('GROUPS', key)) as unknown[][];
  const pairs = (flat: unknown[]): unknown[][] => flat.flatMap((name, at) => (at % 2 ? [] : [[name, flat[at + 1]]]));
  return groups.map((flat) => Object.fromEntries(pairs(flat)) as GroupInfo);
}
