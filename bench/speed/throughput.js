// Messages a second through tap and Toxiproxy with the history on, against Toxiproxy alone. The same consumer drains the
// same backlog, with a handler that does nothing but, for PostgreSQL, HTTP and SMTP, one call. A third run has a relay
// that only copies bytes in place of the tap, which shows what the extra hop costs by itself. ONLY=NAME picks a row.
import { once } from 'node:events';
import net from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { Toxiproxy } from 'toxiproxy-node-client';
import { fillAll } from '../../dist/harness/scenario/placeholders.js';
import { UNKNOWN_HABITS } from '../../dist/harness/trial/habits.js';
import { withNames } from '../../dist/harness/trial/names.js';
import { Recorder } from '../../dist/harness/trial/recorder.js';
import { Rig } from '../../dist/harness/trial/rig.js';
import { inRepository, median, onWarmBroker, outFolder, ratio, scenario } from '../support.js';

const PUMP = inRepository('bench/speed/pump.js');
const ROUNDS = 3;
const ROWS = [
  { name: 'AMQP', kind: 'rabbitmq', count: 40_000 },
  { name: 'NATS', kind: 'jetstream', count: 60_000 },
  { name: 'Kafka', kind: 'kafka', count: 100_000 },
  { name: 'Redis', kind: 'redis-stream', count: 60_000 },
  { name: 'Redis, one message a round trip', kind: 'redis-list', count: 20_000 },
  { name: 'PostgreSQL', kind: 'jetstream', call: 'postgres', count: 15_000 },
  { name: 'HTTP', kind: 'jetstream', call: 'http', count: 8000 },
  { name: 'SMTP', kind: 'jetstream', call: 'smtp', count: 2000 },
];

// Each stands in for a tap on its port, so that a broker's advertised address still leads there.
const STAND_INS = {
  async alone(site, link, port, route) {
    const { host, port: api } = site.toxiproxy.address('api');
    const settings = { name: link, listen: `127.0.0.1:${port}`, upstream: route.proxy.upstream };
    const proxy = await new Toxiproxy(`http://${host}:${api}`).createProxy(settings);
    return () => proxy.remove();
  },
  async relayed(_site, _link, port, route) {
    const relay = net.createServer({ noDelay: true }, (client) => {
      const server = net.connect({ ...route.address, noDelay: true });
      for (const socket of [client, server]) socket.on('error', () => (client.destroy(), server.destroy()));
      client.pipe(server).pipe(client);
    });
    await once(relay.listen(port, '127.0.0.1'), 'listening');
    return () => relay.close();
  },
};

async function withoutTaps(rig, standIn, args) {
  const [seat] = rig.consumers.seats;
  const values = seat.values();
  const removals = await Promise.all(
    ['broker', 'postgres', 'http', 'smtp'].map((link) =>
      standIn(rig.sites[link === 'broker' ? 0 : 1], link, values[`${link}.port`], seat.routesOn(link)[0]),
    ),
  );
  const { stdout } = await execa(process.execPath, args, { env: fillAll(rig.scenario.consumer.env, values) });
  await Promise.all(removals.map((remove) => remove()));
  return stdout;
}

async function throughTaps({ recorder, consumers }) {
  const printed = new Promise((resolve) => (recorder.log = (_by, line) => line.startsWith('rate') && resolve(line)));
  await consumers.start();
  return printed;
}

async function rate(lab, { kind, count, call = 'none' }, way) {
  const env = { HTTP_URL: '${http.url}', SMTP_URL: '${smtp.url}' };
  const consumer = { command: `node "${PUMP}" ${count} ${call} && sleep 60`, env };
  const which = withNames(scenario(kind, '', { consumer, messages: { count }, faults: [] }));
  const [brokerSite, dependencySite] = await Promise.all([lab.brokerSite(which), lab.dependencySite(which)]);
  const history = join(outFolder(), 'history.jsonl');
  const recorder = new Recorder(history, which, { control: false, habits: UNKNOWN_HABITS });
  const venue = { lab, brokerSite, brokerSlots: [0, 1], brokerAlone: true, dependencySite, dependencySlots: [0] };
  const rig = new Rig(venue, which, recorder, UNKNOWN_HABITS, new Map());
  try {
    await rig.open(`${history}.input`);
    await rig.workload.publishAll();
    const line = await (way === 'tapped' ? throughTaps(rig) : withoutTaps(rig, STAND_INS[way], [PUMP, count, call]));
    return Number(/rate (\d+)/.exec(line)[1]);
  } finally {
    await rig.stopClients();
    await rig.close();
    await recorder.close();
  }
}

for (const row of ROWS.filter(({ name }) => name === (process.env.ONLY ?? name))) {
  await onWarmBroker(row.kind, 1, async (_begin, lab) => {
    if (!lab.isolated || lab.runtime.kind !== 'native')
      throw new Error('this needs the native runtime and network namespaces');
    const rates = { alone: [], relayed: [], tapped: [] };
    for (let round = 0; round < ROUNDS; round++) for (const way in rates) rates[way].push(await rate(lab, row, way));
    const [alone, relayed, tapped] = Object.values(rates).map(median);
    console.log(
      `${row.name}: ${tapped} a second, ${ratio(tapped, alone)} of Toxiproxy alone (a bare relay: ${ratio(relayed, alone)})`,
    );
  });
}
