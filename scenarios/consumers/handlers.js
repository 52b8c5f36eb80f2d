// What the reference consumer does with a message. Each is written once, for every broker.
import pg from 'pg';

/** @typedef {(delivery: import('./source.js').Delivery, flags: Record<string, string | undefined>) => Promise<void>} Handler */

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
// A connection that breaks fails the statement that uses it. That is where it is dealt with.
pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));

export const closeDatabase = () => pool.end();

/** @param {{ body: string }} delivery */
function idOf({ body }) {
  /** @type {unknown} */
  const message = JSON.parse(body);
  return /** @type {{ id: string }} */ (message).id;
}

/** @param {(client: pg.PoolClient) => Promise<unknown>} work */
async function inTransaction(work) {
  const client = await pool.connect();
  try {
    await client.query('begin');
    await work(client);
    await client.query('commit');
    client.release();
  } catch (error) {
    // Closing the connection rolls back, whatever state it is in.
    client.release(true);
    throw error;
  }
}

const GRANT = 'insert into grants (payment_id, points) values ($1, 10)';

/** @type {Record<string, Handler | undefined>} */
export const handlers = {
  /** No dedupe. */
  async plain(delivery) {
    await pool.query(GRANT, [idOf(delivery)]);
  },

  /** The inbox row and the effect in one transaction. */
  inbox: (delivery) =>
    inTransaction(async (client) => {
      const id = idOf(delivery);
      const { rowCount } = await client.query('insert into inbox (id) values ($1) on conflict do nothing', [id]);
      if (rowCount) await client.query(GRANT, [id]);
    }),
};
