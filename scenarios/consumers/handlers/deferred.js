// Handlers that involve time: batches, leases, and work that is stored for later.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { anyRow, grant, grantOnce, idOf, inTransaction, once, pool } from '../database.js';

const GATHER_MS = 200;
const FORWARD_EVERY_MS = 100;

/** @type {{ ids: string[], written: Promise<void> } | undefined} */
let batch;
/** One batch is written at a time, or a Kafka commit for a later one would cover an unfinished one. */
const inTurn = pLimit(1);

/** @param {string[]} ids */
async function writeBatch(ids) {
  await sleep(GATHER_MS);
  batch = undefined;
  await once(ids.join(), (client) =>
    client.query('insert into grants (payment_id, points) select unnest($1::text[]), 10', [ids]),
  );
}

const TAKE_LEASE = `insert into leases values ($1, now() + $2::interval)
  on conflict (id) do update set until = excluded.until where leases.until < now()`;

/** Grants what `store` has put aside, for as long as the process lives. */
export async function forwardStored() {
  const take = 'delete from jobs where id = (select id from jobs for update skip locked limit 1) returning id';
  const forwardOne = async () =>
    (await anyRow(pool, 'select from jobs limit 1')) &&
    inTransaction(async (client) => {
      const { rows } = /** @type {{ rows: { id: string }[] }} */ (await client.query(take));
      for (const { id } of rows) await grant(client, id);
      return rows.length > 0;
    });
  for (;;) if (!(await forwardOne().catch(console.error))) await sleep(FORWARD_EVERY_MS);
}

/** @type {Record<string, import('../database.js').Handler>} */
export const deferred = {
  /** One inbox row for a whole batch, named after all its messages. A batch need not come back as it was. */
  'inbox-by-batch'(delivery) {
    if (!batch) {
      /** @type {string[]} */
      const ids = [];
      batch = { ids, written: inTurn(writeBatch, ids) };
    }
    batch.ids.push(idOf(delivery));
    return batch.written;
  },

  /** Leases the message for --lease. One that is leased is tried again, or with --skip-leased left to its holder. */
  async lease(delivery, flags) {
    const id = idOf(delivery);
    if (await anyRow(pool, TAKE_LEASE, id, flags.lease ?? '1s')) {
      // The lease may have run out meanwhile, so it cannot stand in for the inbox.
      await grantOnce(id);
    } else if (!flags['skip-leased'] && !(await anyRow(pool, 'select from inbox where id = $1', id))) {
      throw new Error('it is leased');
    }
  },

  /** Only stores the message, for --forward. */
  store: (delivery) => once(idOf(delivery), (client) => client.query('insert into jobs values ($1)', [idOf(delivery)])),
};
