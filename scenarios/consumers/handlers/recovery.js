// Handlers whose flaw lies on a path that only an earlier fault leads to. Each passes every sweep.
import { anyRow, claim, grant, grantOnce, idOf, pool } from '../database.js';

const COUNT_ATTEMPT = `insert into attempts values ($1, 1)
  on conflict (id) do update set n = attempts.n + 1 where attempts.n < 2`;

/** @type {Record<string, import('../database.js').Handler>} */
export const recovery = {
  /** "Hand it back once, and give up if it fails again", where a crash also uses up the one time. */
  'give-up-on-redelivery': (delivery) =>
    grantOnce(idOf(delivery)).catch((error) => {
      if (delivery.attempt === 1) throw error;
      console.error(`Giving up on ${idOf(delivery)}`);
    }),

  /** After an error it tries again without a transaction, and there the inbox row is committed apart. */
  fallback: (delivery) =>
    grantOnce(idOf(delivery)).catch(async () => {
      if (await claim(pool, idOf(delivery))) await grant(pool, idOf(delivery));
    }),

  /** It guards against a message that crashes it, by skipping one that it has begun twice before. */
  async 'two-attempts'(delivery) {
    if (await anyRow(pool, COUNT_ATTEMPT, idOf(delivery))) await grantOnce(idOf(delivery));
  },
};
