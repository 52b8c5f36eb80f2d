// One trial's database, as the harness itself reads and writes it.
import type pg from 'pg';
import type { Address } from '../../runtime/service.ts';
import { poll } from '../../waiting.ts';
import type { Conversation, FindIds } from '../../wire/protocol.ts';
import type { Dependency, Landed } from '../dependency.ts';
import { ADMIN_APPLICATION, closePool } from './pool.ts';
import { invariantOf, landedOf, type InvariantResult, type TextResult } from './rows.ts';
import { SUPERUSER } from './service.ts';
import { PostgresConversation } from './wire.ts';

const DRAIN_MS = 15_000;

const CLIENTS = `select wait_event_type, query from pg_stat_activity where datname = current_database()
  and backend_type = 'client backend' and application_name <> '${ADMIN_APPLICATION}'`;

/** The only psql commands in what pg_dump writes of a schema. */
const RESTRICT_LINES = /^\\(un)?restrict \w+\r?$/gm;

export class Database implements Dependency {
  private disconnected: Promise<void> | undefined;

  /** The sessions of `pool` are read-only until told otherwise. */
  constructor(
    readonly name: string,
    readonly upstream: Address,
    private readonly pool: pg.Pool,
    private readonly findIds: FindIds,
    private readonly drop: () => void,
  ) {}

  url(tap: Address): string {
    return `postgresql://${SUPERUSER.user}:${SUPERUSER.password}@${tap.host}:${tap.port}/${this.name}`;
  }

  converse(): Conversation {
    return new PostgresConversation(this.findIds);
  }

  /** Runs any number of statements. Settings that they change do not outlast the call. */
  async run(sql: string): Promise<void> {
    const client = await this.pool.connect();
    try {
      await client.query('set default_transaction_read_only = off');
      await client.query(sql.replace(RESTRICT_LINES, ''));
      await client.query('discard all');
      client.release();
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  /** Takes a row per effect, or the columns id and count. */
  async read(query: string): Promise<Landed[]> {
    return landedOf(await this.select(query));
  }

  /** It holds when the query gives no rows, or one single `true`. */
  async invariant(sql: string): Promise<InvariantResult> {
    return invariantOf(await this.select(sql));
  }

  /** Whether some client waits for a lock. */
  async blocked(): Promise<boolean> {
    const { rows } = await this.select(CLIENTS);
    return rows.some(([waitsFor]) => waitsFor === 'Lock');
  }

  // A backend notices that its client is gone only between statements, and nothing announces its end.
  async drained(): Promise<void> {
    let client: (string | null)[] | undefined;
    if (await poll(async () => !([client] = (await this.select(CLIENTS)).rows).length, DRAIN_MS)) return;
    throw new Error(`a PostgreSQL session was still there after ${DRAIN_MS / 1000} s, at: ${client?.[1]}`);
  }

  /** PostgreSQL copies only a database that nobody is connected to. */
  disconnect(): Promise<void> {
    return (this.disconnected ??= closePool(this.pool));
  }

  async close(): Promise<void> {
    await this.disconnect();
    this.drop();
  }

  /** The extended protocol takes one statement only, so the text cannot make its session writable first. */
  private select(text: string): Promise<TextResult> {
    const query = { text, rowMode: 'array', queryMode: 'extended' } as const;
    return this.pool.query<(string | null)[]>(query);
  }
}
