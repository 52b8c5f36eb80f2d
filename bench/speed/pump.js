// Drains COUNT messages as fast as the reference client can, prints the rate, and exits.
import { grant, idOf, pool } from '../../scenarios/consumers/database.js';

const [count, call] = process.argv.slice(2);
const { BROKER_KIND, BROKER_URL: url, BROKER_SOURCE: source, BROKER_GROUP: group, HTTP_URL } = process.env;
const CALLS = {
  none: () => undefined,
  postgres: (delivery) => grant(pool, idOf(delivery)),
  http: async ({ body }) => (await fetch(HTTP_URL, { method: 'POST', body })).text(),
};
const total = call === 'none' ? Number(count) : count / 5;

const { consume } = await import(`../../scenarios/consumers/sources/${BROKER_KIND}.js`);
let [handled, began] = [0];
await consume(
  { url, source, group, autoAck: false, concurrency: 100, flags: { 'commit-every': '100' } },
  async (delivery) => {
    began ??= performance.now();
    await CALLS[call](delivery);
    await delivery.ack();
    if (++handled < total) return;
    console.log(`rate ${Math.round((1000 * total) / (performance.now() - began))}`);
    process.exit();
  },
);
