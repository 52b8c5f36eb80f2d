// Records real clients' traffic, and replays it through a Conversation.
import { once } from 'node:events';
import net from 'node:net';
import fc from 'fast-check';
import { expect } from 'vitest';
import { Framer } from '../../harness/wire/framer.ts';

/** A relay to `upstream` on a free loopback port. `connections` holds, for each one, its `{ direction, bytes }` in order. */
export async function recordingRelay(upstream, port = 0) {
  const connections = [];
  const sockets = new Set();
  const server = net.createServer((client) => {
    const traffic = [];
    connections.push(traffic);
    const target = net.connect(upstream.port, upstream.host);
    for (const [from, to, direction] of [
      [client, target, 'up'],
      [target, client, 'down'],
    ]) {
      sockets.add(from);
      from.setNoDelay();
      from.on('data', (bytes) => traffic.push({ direction, bytes }));
      from.on('error', () => to.destroy());
      from.pipe(to);
    }
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    address: { host: '127.0.0.1', port: server.address().port },
    connections,
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

/** The sightings of one connection's traffic, with its bytes arriving in pieces of `sizes`, used in turn. */
export function replay(conversation, traffic, sizes = [Infinity]) {
  const framers = { up: new Framer(conversation, 'up'), down: new Framer(conversation, 'down') };
  const sightings = [];
  let piece = 0;
  for (const { direction, bytes } of traffic) {
    for (let at = 0; at < bytes.length;) {
      const end = at + sizes[piece++ % sizes.length];
      framers[direction].add(bytes.subarray(at, end));
      at = end;
      for (let frame; (frame = framers[direction].next());) sightings.push(...conversation.read(direction, frame));
    }
  }
  return sightings;
}

/** `start()` gives a function that makes Conversations; connections of one replay share what it closes over. */
export function expectSameHoweverSplit(start, connections) {
  const sightings = (sizes) => {
    const converse = start();
    return connections.map((traffic) => replay(converse(), traffic, sizes));
  };
  const whole = sightings([Infinity]);
  expect(whole.flat().length).toBeGreaterThan(0);
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 }), (sizes) => {
      expect(sightings(sizes)).toEqual(whole);
    }),
    { seed: 1, numRuns: 40, examples: [[[1]]] },
  );
}
