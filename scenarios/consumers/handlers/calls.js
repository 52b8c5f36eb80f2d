// Effects outside the database, which no transaction can take back: HTTP calls, mail and published messages.
import { randomUUID } from 'node:crypto';
import { anyRow, claim, grant, grantOnce, idOf, once, pool } from '../database.js';

const { HTTP_URL, SMTP_URL, BROKER_OUTPUT = '' } = process.env;

/**
 * @param {string} id
 * @param {string} [key]
 */
async function post(id, key) {
  const headers = { 'content-type': 'application/json', ...(key && { 'idempotency-key': key }) };
  const response = await fetch(`${HTTP_URL}/charges`, { method: 'POST', headers, body: JSON.stringify({ id }) });
  await response.text();
  return response;
}

/**
 * @param {string} id
 * @param {string} [key]
 */
async function charge(id, key) {
  const { ok, status } = await post(id, key);
  if (!ok) throw new Error(`the charge was answered with ${status}`);
}

/** @param {string} id */
async function wasCharged(id) {
  const response = await fetch(`${HTTP_URL}/charges/${id}`);
  await response.text();
  if (!response.ok && response.status !== 404) throw new Error(`the look-up was answered with ${response.status}`);
  return response.ok;
}

/** @param {string} id */
async function mail(id) {
  const { createTransport } = await import('nodemailer');
  const receipt = { from: 'shop@example.test', to: 'customer@example.test', subject: `Receipt ${id}`, text: 'Thanks' };
  await createTransport(SMTP_URL).sendMail(receipt);
}

/** @type {Record<string, import('../database.js').Handler>} */
export const calls = {
  /** --key: `business` sends the message's id as Idempotency-Key, and `random` a new one each time. */
  charge(delivery, flags) {
    const id = idOf(delivery);
    return once(id, async (client) => {
      await charge(id, flags.key === 'business' ? id : flags.key && randomUUID());
      await grant(client, id);
    });
  },

  /** No database, and no dedupe. */
  'charge-only': (delivery) => charge(idOf(delivery)),

  async 'charge-after-commit'(delivery) {
    const id = idOf(delivery);
    if (await claim(pool, id)) await charge(id, id);
  },

  /** fetch does not throw on a status. */
  async 'charge-unchecked'(delivery) {
    await post(idOf(delivery), idOf(delivery));
  },

  /** Records "sending", sends, records "sent". --in-doubt: `resend`, `skip` or `look-up`, on finding "sending". */
  async 'charge-recorded'(delivery, flags) {
    const id = idOf(delivery);
    if (await anyRow(pool, `insert into charges values ($1, 'sending') on conflict do nothing`, id)) await charge(id);
    else if (await anyRow(pool, `select from charges where id = $1 and state = 'sending'`, id)) {
      const doubt = flags['in-doubt'];
      if (doubt === 'resend' || (doubt === 'look-up' && !(await wasCharged(id)))) await charge(id);
    }
    await pool.query(`update charges set state = 'sent' where id = $1`, [id]);
  },

  mail: (delivery) => once(idOf(delivery), () => mail(idOf(delivery))),

  publish: (delivery) => delivery.publish(BROKER_OUTPUT, delivery.body),

  async 'publish-and-grant'(delivery) {
    await grant(pool, idOf(delivery));
    await delivery.publish(BROKER_OUTPUT, delivery.body);
  },

  async 'publish-if-new'(delivery) {
    if (await claim(pool, idOf(delivery))) await delivery.publish(BROKER_OUTPUT, delivery.body);
  },

  async 'publish-always'(delivery) {
    await grantOnce(idOf(delivery));
    await delivery.publish(BROKER_OUTPUT, delivery.body);
  },
};
