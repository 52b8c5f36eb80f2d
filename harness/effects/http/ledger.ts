// The HTTP service's memory and its decisions, without the I/O.
import type { IncomingHttpHeaders } from 'node:http';
import type { Landed } from '../dependency.ts';
import type { HttpSettings, ReplySettings } from '../settings.ts';
import { changes, pathPattern } from './request.ts';

export interface Request {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  ids: string[];
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body: unknown;
}

/** A message's place in publish order, from 1. */
export type SeqOf = (id: string) => number | undefined;

type Filter = (request: Request) => boolean;

/** One effect's view of the requests that were applied. */
interface Account {
  settings: HttpSettings;
  fits: Filter;
  landed: Landed[];
  lookup?: { path: RegExp; counts: Map<string, number> };
  /** The number of the request that first came with each idempotency key. */
  keys: Map<string, number>;
}

function filterOf({ method, path }: { method?: string; path?: string }): Filter {
  const pattern = pathPattern(path);
  return (request) => (method === undefined || method === request.method) && pattern.test(request.path);
}

function accountOf(settings: HttpSettings): Account {
  const account: Account = { settings, fits: filterOf(settings), landed: [], keys: new Map() };
  if (settings.lookup) account.lookup = { path: pathPattern(settings.lookup), counts: new Map() };
  return account;
}

export class Ledger {
  private readonly accounts: Account[];
  /** With how many fitting requests each message has made. */
  private readonly rules: { reply: ReplySettings; fits: Filter; seen: Map<string, number> }[];
  private requests = 0;

  constructor(
    effects: HttpSettings[],
    private readonly seqOf: SeqOf,
  ) {
    this.accounts = effects.map(accountOf);
    this.rules = effects.flatMap(({ replies }) =>
      replies.map((reply) => ({ reply, fits: filterOf(reply), seen: new Map<string, number>() })),
    );
  }

  answer(request: Request): Reply {
    const chosen = this.choose(request);
    if (!chosen && !changes(request.method)) return this.lookUp(request) ?? { status: 200, body: { ok: true } };

    const status = chosen?.status ?? 200;
    const ok = status < 300;
    const id = changes(request.method) && (chosen?.applied ?? ok) ? `request-${this.apply(request)}` : undefined;
    return { status, headers: chosen?.headers, body: chosen?.body ?? { ok, id } };
  }

  landed(settings: HttpSettings): Landed[] {
    const account = this.accounts.find((each) => JSON.stringify(each.settings) === JSON.stringify(settings));
    if (!account) throw new Error('the HTTP service was not started with this effect');
    return [...account.landed];
  }

  private choose(request: Request): ReplySettings | undefined {
    return this.rules.find(({ reply, fits, seen }) => {
      if (!fits(request)) return false;
      const { messages, first } = reply;
      if (messages && !request.ids.some((id) => messages.includes(this.seqOf(id) ?? 0))) return false;
      if (first === undefined) return true;
      // A request that names no message, such as a health check, is nobody's first.
      for (const id of request.ids) seen.set(id, (seen.get(id) ?? 0) + 1);
      return request.ids.some((id) => seen.get(id)! <= first);
    })?.reply;
  }

  private lookUp({ path, ids }: Request): Reply | undefined {
    const lookup = this.accounts.find(({ lookup }) => lookup?.path.test(path))?.lookup;
    if (!lookup) return undefined;
    const count = ids.reduce((sum, id) => sum + (lookup.counts.get(id) ?? 0), 0);
    return { status: count > 0 ? 200 : 404, body: { found: count > 0, count } };
  }

  /** Gives the request's number, which for a replay is that of the original. */
  private apply(request: Request): number {
    const fresh = ++this.requests;
    let number = fresh;
    for (const { settings, fits, landed, lookup, keys } of this.accounts) {
      if (!fits(request)) continue;
      const value = settings.idempotencyKey && request.headers[settings.idempotencyKey.toLowerCase()];
      const key = value && `${request.method} ${request.path} ${String(value)}`;
      if (key && keys.has(key)) {
        number = keys.get(key)!;
        continue;
      }
      if (key) keys.set(key, fresh);
      for (const id of request.ids) {
        landed.push({ id, count: 1 });
        lookup?.counts.set(id, (lookup.counts.get(id) ?? 0) + 1);
      }
    }
    return number;
  }
}
