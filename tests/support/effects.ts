// For the tests of PostgreSQL, the HTTP service and the mail server.
import { once } from 'node:events';
import net from 'node:net';
import fc from 'fast-check';
import { expect } from 'vitest';
import { Framer } from '../../harness/wire/framer.ts';

export const [A, B, UUID, NUMBER] = ['msgaaaa01', 'msgbbbb02', '0b0e5c1a-7d3f-4a21-9c55-3e2f6a8b9d01', '1234567890'];

export const LOOPBACK = '127.0.0.1';

export function findIds(bytes) {
  return [...new Set(bytes.toString().match(new RegExp(`\\b(${[A, B, UUID, NUMBER].join('|')})\\b`, 'g')))];
}

/** Each step as `{ label, ids, ... }`, with `error` or `replied` from its reply. */
export function stepsOf(sightings) {
  return sightings
    .filter(({ saw }) => saw === 'step')
    .map(({ step }) => {
      const replies = sightings.filter((sighting) => sighting.saw === 'reply' && sighting.step === step);
      expect(replies.length).toBeLessThan(2);
      return { ...step, replied: replies.length === 1, error: replies[0]?.error };
    });
}

/** A relay that follows each connection, and refuses the first step whose label matches `relay.refuse`. */
export async function refusingRelay(upstream, converse) {
  const sockets = new Set();
  const relay = { refuse: undefined, sightings: [] };
  const server = net.createServer((client) => {
    const conversation = converse();
    const target = net.connect(upstream.port, upstream.host);
    const pass = (direction, frame) => {
      const sightings = conversation.read(direction, frame);
      relay.sightings.push(...sightings);
      if (direction === 'down') return client.write(conversation.amend?.(frame) ?? frame);
      const step = sightings.find(({ saw, step }) => saw === 'step' && relay.refuse?.test(step.label))?.step;
      if (!step) return target.write(frame);
      relay.refuse = undefined;
      const { up, down, close } = conversation.refuse(step);
      if (up) target.write(up);
      if (down) client.write(down);
      if (close) for (const socket of [client, target]) socket.end();
    };
    for (const [from, to, direction] of [
      [client, target, 'up'],
      [target, client, 'down'],
    ]) {
      const framer = new Framer(conversation, direction);
      sockets.add(from.setNoDelay());
      from.on('data', (chunk) => {
        framer.add(chunk);
        for (let frame; (frame = framer.next());) pass(direction, frame);
      });
      from.on('error', () => {});
      from.on('close', () => to.end());
    }
    target.on('close', () => relay.sightings.push(...(conversation.closed?.() ?? [])));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(relay, {
    address: { host: '127.0.0.1', port: server.address().port },
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  });
}

/** Damaged traffic may make a conversation throw, but it must come to an end and change no byte. */
export function expectSurvivesDamage(converse, traffic) {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(damage, (changes) => {
      const damaged = traffic.map(({ direction, bytes }) => ({ direction, bytes: Buffer.from(bytes) }));
      for (const [chunk, at, byte] of changes) {
        const { bytes } = damaged[chunk % damaged.length];
        bytes[at % bytes.length] = byte;
      }
      const sent = (direction) => damaged.filter((each) => each.direction === direction).map(({ bytes }) => bytes);
      const before = { up: Buffer.concat(sent('up')), down: Buffer.concat(sent('down')) };
      const conversation = converse();
      const framers = { up: new Framer(conversation, 'up'), down: new Framer(conversation, 'down') };
      const passed = { up: [], down: [] };
      for (const { direction, bytes } of damaged) {
        framers[direction].add(bytes);
        try {
          for (let frame; (frame = framers[direction].next());) {
            passed[direction].push(frame);
            conversation.read(direction, frame);
          }
        } catch (error) {
          expect(error).toBeInstanceOf(Error);
        }
      }
      for (const direction of ['up', 'down']) {
        expect(Buffer.concat([...passed[direction], framers[direction].rest()]).equals(before[direction])).toBe(true);
      }
    }),
    { seed: 1, numRuns: 300 },
  );
}
