// Drains COUNT messages as fast as the usual Node.js client can, prints the rate, and exits.
const [count, call] = process.argv.slice(2);
const { BROKER_KIND, BROKER_URL: url, BROKER_SOURCE: source, BROKER_GROUP: group, HTTP_URL, SMTP_URL } = process.env;
const AT_ONCE = 100;

const CALLS = {
  none: () => () => undefined,
  async postgres() {
    const { grant, idOf, pool } = await import('../../scenarios/consumers/database.js');
    return (delivery) => grant(pool, idOf(delivery));
  },
  http: () => (delivery) => fetch(HTTP_URL, { method: 'POST', body: delivery.body }).then((reply) => reply.text()),
  async smtp() {
    const mailer = (await import('nodemailer')).createTransport(
      `${SMTP_URL}?pool=true&maxConnections=${AT_ONCE}&maxMessages=1000000`,
    );
    return ({ body }) => mailer.sendMail({ from: 'a@example.test', to: 'b@example.test', text: body });
  },
};

/** The reference source reads one entry a round trip. This one reads ahead, as the other brokers' clients do. */
async function consumeStream(_options, handle) {
  const redis = new (await import('ioredis')).Redis(url, { protocol: 2, enableAutoPipelining: true });
  for (;;) {
    const [[, entries]] = await redis.xreadgroup('GROUP', group, 'pump', 'COUNT', AT_ONCE, 'STREAMS', source, '>');
    await Promise.all(entries.map(([id, [, body]]) => handle({ body, ack: () => redis.xack(source, group, id) })));
  }
}

const work = await CALLS[call]();
const consume =
  BROKER_KIND === 'redis-stream'
    ? consumeStream
    : (await import(`../../scenarios/consumers/sources/${BROKER_KIND}.js`)).consume;
let [handled, began] = [0];
await consume(
  { url, source, group, autoAck: false, concurrency: AT_ONCE, flags: { 'commit-every': String(AT_ONCE) } },
  async (delivery) => {
    began ??= performance.now();
    await work(delivery);
    await delivery.ack();
    if (++handled < count) return;
    console.log(`rate ${Math.round((1000 * count) / (performance.now() - began))}`);
    process.exit();
  },
);
