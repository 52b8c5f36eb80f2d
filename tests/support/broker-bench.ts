// One broker adapter on real servers, with a small tap of its own in place of a whole trial.
import { once } from 'node:events';
import net from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { openRuntime } from '../../harness/runtime/choose.ts';
import { Framer } from '../../harness/wire/framer.ts';

export const eventually = (read) => expect.poll(read, { timeout: 20_000, interval: 10 });
export const findIds = (bytes) => [...new Set(bytes.toString().match(/id-\d{3}/g) ?? [])];
export const id = (seq) => `id-${String(seq).padStart(3, '0')}`;

let trials = 0;

/** Starts the servers for `base`, which is a scenario's `broker:`. */
export async function startBench(broker, schema, base) {
  const named = (more) => schema.parse({ source: `source${++trials}`, group: 'workers', ...base, ...more });
  const runtime = await openRuntime({ runtime: 'auto' });
  const { services: nodes } = await runtime.start(broker.services(named(), { taps: [], losesPower: false }));
  const admin = await broker.connect(named(), nodes);
  const addresses = nodes.map((node) => node.address(broker.portFor(0)));

  async function open(more = {}, outputs = []) {
    const settings = named(more);
    const notes = [];
    const note = (note, facts, ids) => notes.push({ note, facts, ids });
    const session = await admin.open(settings, { findIds, outputs, exclusive: true, note });
    const producer = session.producer(addresses, { confirm: true, timeoutMs: 10_000 });
    onTestFinished(async () => {
      await producer.close();
      await session.close();
    });
    const send = (seq, more) => producer.send({ body: Buffer.from(id(seq)), headers: {}, properties: {}, ...more });
    const publish = (...seqs) => Promise.all(seqs.map((seq) => send(seq)));
    return { settings, session, notes, send, publish, tap: (by, options) => tap(session, by, addresses, options) };
  }

  async function stop() {
    await admin.close();
    await runtime.dispose();
  }
  return { nodes, admin, addresses, open, stop };
}

/** Reads no further once `holds(step)` is true. What goes up takes `delayMs` to reach the server. */
async function tap(session, by, addresses, { node = 0, holds = () => false, delayMs = 0 } = {}) {
  const sightings = [];
  const connections = [];
  const sockets = [];
  const server = net.createServer((client) => {
    const conversation = session.converse(by);
    const traffic = [];
    connections.push(traffic);
    const target = net.connect(addresses[node].port, addresses[node].host);
    sockets.push(client, target);
    target.on('close', () => sightings.push(...(conversation.closed?.() ?? [])));
    for (const [from, to, direction] of [
      [client, target, 'up'],
      [target, client, 'down'],
    ]) {
      const framer = new Framer(conversation, direction);
      const later = (act) => (direction === 'up' && delayMs ? setTimeout(act, delayMs) : act());
      let held = false;
      from.setNoDelay();
      from.on('error', () => {});
      from.on('close', () => later(() => to.end()));
      from.on('data', (bytes) => {
        traffic.push({ direction, bytes });
        framer.add(bytes);
        while (!held) {
          const frame = framer.next();
          if (!frame) return;
          const seen = conversation.read(direction, frame);
          sightings.push(...seen);
          held = seen.some(({ saw, step }) => saw === 'step' && holds(step));
          if (held) return;
          later(() => to.write(frame));
          if (direction === 'up') conversation.passedUp?.();
        }
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cut = () =>
    Promise.all(sockets.filter(({ closed }) => !closed).map((socket) => once(socket.destroy(), 'close')));
  onTestFinished(async () => {
    server.close();
    await cut();
  });
  const steps = () => sightings.filter(({ saw }) => saw === 'step').map(({ step }) => step);
  return {
    port: server.address().port,
    sightings,
    connections,
    steps,
    /** Such as `ack id-001`. */
    story: () => steps().map(({ kind, ids }) => `${kind} ${ids.join(' ')}`),
    cut,
  };
}
