// Ways to tell that a message was handled before. Only `inbox` is safe.
import { anyRow, claim, grant, grantOnce, idOf, inTransaction, once, pool } from '../database.js';

/** @type {Set<string>} */
const handled = new Set();

/** @param {string} id */
const isGranted = (id) => anyRow(pool, 'select from grants where payment_id = $1', id);

/** @type {Record<string, import('../database.js').Handler>} */
export const dedupe = {
  plain: (delivery) => grant(pool, idOf(delivery)),

  inbox: (delivery) => grantOnce(idOf(delivery)),

  async 'in-memory'(delivery) {
    const id = idOf(delivery);
    if (!handled.has(id)) await grant(pool, id);
    handled.add(id);
  },

  async 'skip-redelivered'(delivery) {
    if (delivery.attempt === 1) await grant(pool, idOf(delivery));
  },

  async 'mark-first'(delivery) {
    const id = idOf(delivery);
    if (await claim(pool, id)) await grant(pool, id);
  },

  async 'mark-last'(delivery) {
    const id = idOf(delivery);
    if (await anyRow(pool, 'select from inbox where id = $1', id)) return;
    await grant(pool, id);
    await claim(pool, id);
  },

  async 'check-then-insert'(delivery) {
    const id = idOf(delivery);
    if (!(await isGranted(id))) await grant(pool, id);
  },

  /** The check is outside of what is tried again. */
  async 'retry-write'(delivery) {
    const id = idOf(delivery);
    if (!(await isGranted(id))) await grant(pool, id).catch(() => grant(pool, id));
  },

  'inbox-by-publish-id': (delivery) => once(delivery.publishId, (client) => grant(client, idOf(delivery))),

  /** Keeps inbox rows for --keep, a PostgreSQL interval. */
  'expiring-inbox': (delivery, { keep }) =>
    inTransaction(async (client) => {
      const id = idOf(delivery);
      await client.query('delete from inbox where at < now() - $1::interval', [keep]);
      if (await claim(client, id)) await grant(client, id);
    }),
};
