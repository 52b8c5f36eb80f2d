import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { reservePorts } from '../../harness/runtime/ports.ts';

test('reservations never overlap, although nothing listens on their ports', async () => {
  // So many that blocks which were picked at random, and not held, would be sure to meet.
  const reservations = await Promise.all(Array.from({ length: 200 }, () => reservePorts(10)));
  const ports = reservations.flatMap((reservation) => reservation.ports);
  expect(new Set(ports).size).toBe(2000);
  expect(Math.max(...ports)).toBeLessThan(32_768);

  const server = createServer().listen(ports[0], '127.0.0.1');
  await once(server, 'listening');
  server.close();
  for (const reservation of reservations) reservation.release();
});
