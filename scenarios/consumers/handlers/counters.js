// Effects that leave no row of their own.
import { claim, grant, idOf, inTransaction, once, pool } from '../database.js';

const ADD_POINTS = 'update accounts set points = points + 10 where payment_id = $1';

/** @type {Record<string, import('../database.js').Handler>} */
export const counters = {
  async counter(delivery) {
    await pool.query(ADD_POINTS, [idOf(delivery)]);
  },

  'inbox-counter': (delivery) => once(idOf(delivery), (client) => client.query(ADD_POINTS, [idOf(delivery)])),

  /** The grant is safe. The total that must agree with it is not. */
  async 'total-apart'(delivery) {
    const id = idOf(delivery);
    const isNew = await inTransaction(async (client) => {
      const claimed = await claim(client, id);
      if (claimed) await grant(client, id);
      return claimed;
    });
    if (isNew) await pool.query('update totals set points = points + 10');
  },
};
