// The Kafka adapter on real servers. A relay stands where each slot's tap would, at the address that the slot advertises.
import { once } from 'node:events';
import net from 'node:net';

import { broker } from '../../harness/brokers/kafka/index.ts';
import { settings as schema } from '../../harness/brokers/kafka/settings.ts';
import { openRuntime } from '../../harness/runtime/choose.ts';
import { reservePorts } from '../../harness/runtime/ports.ts';
import { Framer } from '../../harness/wire/framer.ts';
import { findIds, id } from './broker-bench.ts';

const SLOTS = 4;

/** Every trial has the same names, as a real service's would. It ends when the next is opened. */
export async function startKafka(base = {}) {
  const named = (more) => schema.parse({ kind: 'kafka', source: 'payments', group: 'billing', ...base, ...more });
  const { nodes: count } = named();
  const reservation = await reservePorts(SLOTS * count);
  const taps = Array.from({ length: SLOTS }, (_, slot) => reservation.ports.slice(slot * count, (slot + 1) * count));
  const runtime = await openRuntime({ runtime: 'auto' });
  const { services: nodes } = await runtime.start(
    // The runtime publishes no slot, since only Toxiproxy connects to them.
    broker.services(named(), { taps, losesPower: false }).map((service) => ({ ...service, published: service.ports })),
  );
  const admin = await broker.connect(named(), nodes);

  let endTrial;
  async function open(more = {}, outputs = []) {
    await endTrial?.();
    const settings = named(more);
    const session = await admin.open(settings, { findIds, outputs, exclusive: true, note() {} });
    const relays = [];
    async function tap(by, holds) {
      const slot = relays.length;
      const targets = nodes.map((node) => node.address(broker.portFor(slot)));
      relays.push(relay(() => session.converse(by), taps[slot], targets, holds));
      return relays[slot];
    }
    const producerTap = await tap('producer');
    const producer = session.producer(producerTap.addresses, { confirm: true, timeoutMs: 10_000 });
    const send = (seq, more) => producer.send({ body: Buffer.from(id(seq)), headers: {}, properties: {}, ...more });
    const publish = (...seqs) => Promise.all(seqs.map((seq) => send(seq)));
    endTrial = async () => {
      await producer.close();
      for (const started of relays) await (await started).close();
      await session.close();
    };
    return { settings, session, producerTap, tap, send, publish };
  }

  async function stop() {
    try {
      await endTrial?.();
    } finally {
      await admin.close();
      await runtime.dispose();
      reservation.release();
    }
  }
  return { nodes, admin, open, stop };
}

/** A frame is kept back, with all behind it, once `holds(sighting)` is true. `traffic` has all frames as they were read. */
async function relay(converse, ports, targets, holds = () => false) {
  const sockets = new Set();
  const servers = ports.map((port, node) =>
    net.createServer((client) => follow(client, net.connect(targets[node]))).listen(port, '127.0.0.1'),
  );
  const addresses = ports.map((port) => ({ host: '127.0.0.1', port }));
  const cut = () => Promise.all([...sockets].map((socket) => once(socket.destroy(), 'close')));
  const steps = () => tap.sightings.filter(({ saw }) => saw === 'step').map(({ step }) => step);
  const tap = {
    addresses,
    url: broker.url({}, addresses),
    sightings: [],
    traffic: [],
    holds,
    steps,
    /** Such as `ack id-001`. */
    story: () => steps().map(({ kind, ids }) => `${kind} ${ids.join(' ')}`),
    isSubscribed: () => tap.sightings.some(({ saw }) => saw === 'subscribed'),
    cut,
    async close() {
      for (const server of servers) server.close();
      await cut();
    },
  };
  let connections = 0;
  function follow(client, target) {
    const conversation = converse();
    const connection = connections++;
    target.on('close', () => conversation.closed());
    for (const [from, to, direction] of [
      [client, target, 'up'],
      [target, client, 'down'],
    ]) {
      const framer = new Framer(conversation, direction);
      let held = false;
      sockets.add(from.setNoDelay());
      from.on('error', () => {});
      from.on('close', () => {
        sockets.delete(from);
        to.destroySoon();
      });
      from.on('data', (bytes) => {
        framer.add(bytes);
        for (let frame; !held && (frame = framer.next());) {
          const seen = conversation.read(direction, frame);
          tap.sightings.push(...seen);
          tap.traffic.push({ connection, direction, bytes: frame });
          held = seen.some((sighting) => tap.holds(sighting));
          if (!held) to.write(frame);
        }
      });
    }
  }
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return tap;
}
