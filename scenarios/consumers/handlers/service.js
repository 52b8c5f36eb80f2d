// What a real service does around its handler, none of which may pass for a flaw.
import { setTimeout as sleep } from 'node:timers/promises';
import { idOf, inTransaction, pool } from '../database.js';

const HEALTH_CHECK_EVERY_MS = 25;

export function migrate() {
  return inTransaction(async (client) => {
    await client.query('select pg_advisory_xact_lock(1)');
    await client.query('create table if not exists grants (seq serial, payment_id text, points int)');
    await client.query('create table if not exists inbox (id text primary key)');
  });
}

export async function checkHealth() {
  for (;;) {
    await pool.query('select 1').catch(console.error);
    await sleep(HEALTH_CHECK_EVERY_MS);
  }
}

/** @type {Record<string, import('../database.js').Handler>} */
export const service = {
  /** The inbox as an ORM writes it: prepared statements, some of which do not name the message. */
  'prepared-inbox': (delivery) =>
    inTransaction(async (client) => {
      const values = [idOf(delivery)];
      await client.query(`set local lock_timeout = '1min'`);
      const claim = { name: 'claim', text: 'insert into inbox (id) values ($1) on conflict do nothing', values };
      if (!(await client.query(claim)).rowCount) return;
      await client.query({ name: 'grant', text: 'insert into grants (payment_id, points) values ($1, 10)', values });
    }),
};
