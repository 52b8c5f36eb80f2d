// The harness's own connections to PostgreSQL. A pool drops those that a restart broke, and makes new ones.
import pg from 'pg';
import type { Address } from '../../runtime/service.ts';
import { within } from '../../waiting.ts';
import { SUPERUSER } from './service.ts';

/** Tells the harness's sessions from a consumer's. */
export const ADMIN_APPLICATION = 'ackproof-harness';

const LOCK_MS = 10_000;
const STATEMENT_MS = 120_000;

export function openPool({ host, port }: Address, database: string, access: 'read-only' | 'read-write'): pg.Pool {
  // Everything is spelt out, or the client would take it from the user's PG* variables.
  const pool = new pg.Pool({
    host,
    port,
    database,
    ...SUPERUSER,
    ssl: false,
    application_name: ADMIN_APPLICATION,
    options: `-c default_transaction_read_only=${access === 'read-only' ? 'on' : 'off'}`,
    lock_timeout: LOCK_MS,
    statement_timeout: STATEMENT_MS,
    // For a server that hangs, and so cannot keep its own limits.
    query_timeout: STATEMENT_MS + 5000,
    connectionTimeoutMillis: 30_000,
    max: 4,
    types: { getTypeParser: () => (text: string) => text },
  });
  // A broken connection also fails the query that is using it, if there is one.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  return pool;
}

/** Unlike `pool.end`, this waits until the sessions are gone. PostgreSQL sleeps for 100 ms on one that it finds leaving. */
export async function closePool(pool: pg.Pool): Promise<void> {
  let left = pool.totalCount;
  const gone = new Promise<void>((resolve) => (left ? pool.on('remove', () => --left || resolve()) : resolve()));
  await pool.end();
  await within(gone, 100);
}
