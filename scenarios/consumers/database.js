// What the reference handlers have in common: the pool, transactions, and the two statements that most of them use.
import pg from 'pg';

/** @typedef {Record<string, string | undefined>} Flags */
/** @typedef {(delivery: import('./source.js').Delivery, flags: Flags) => Promise<void>} Handler */
/** @typedef {pg.Pool | pg.PoolClient} Database */

export const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
// A connection that breaks fails the statement that uses it. That is where it is dealt with.
pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

/** @param {{ body: string }} delivery */
export function idOf({ body }) {
  /** @type {unknown} */
  const message = JSON.parse(body);
  return /** @type {{ id: string }} */ (message).id;
}

/**
 * @template Result
 * @param {(client: pg.PoolClient) => Promise<Result>} work
 */
export async function inTransaction(work) {
  const client = await pool.connect();
  try {
    await client.query('begin');
    const result = await work(client);
    await client.query('commit');
    client.release();
    return result;
  } catch (error) {
    // Closing the connection rolls back, whatever state it is in.
    client.release(true);
    throw error;
  }
}

/**
 * Whether the statement finds or changes a row.
 * @param {Database} database
 * @param {string} sql
 * @param {unknown[]} values
 */
export async function anyRow(database, sql, ...values) {
  return Boolean((await database.query(sql, values)).rowCount);
}

/**
 * The effect.
 * @param {Database} database
 * @param {string} id
 */
export async function grant(database, id) {
  await database.query('insert into grants (payment_id, points) values ($1, 10)', [id]);
}

/**
 * Writes the inbox row. False if it was there already.
 * @param {Database} database
 * @param {string} key
 */
export const claim = (database, key) =>
  anyRow(database, 'insert into inbox (id) values ($1) on conflict do nothing', key);

/**
 * Does the work in one transaction with the inbox row, unless that is there already.
 * @param {string} key
 * @param {(client: pg.PoolClient) => Promise<unknown>} work
 */
export function once(key, work) {
  return inTransaction(async (client) => {
    if (await claim(client, key)) await work(client);
  });
}

/** @param {string} id */
export const grantOnce = (id) => once(id, (client) => grant(client, id));
