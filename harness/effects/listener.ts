// What the servers inside the harness share: a free port, and knowing when their clients are gone.
import { EventEmitter, once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import type { Address } from '../runtime/service.ts';

export interface Listener {
  upstream: Address;
  drained(): Promise<void>;
  close(): Promise<void>;
}

const DRAIN_MS = 15_000;

/** On loopback, which Toxiproxy calls `host`. */
export async function listen(server: Server, host: string, name: string): Promise<Listener> {
  const sockets = new Set<Socket>();
  const events = new EventEmitter();
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => {
      sockets.delete(socket);
      if (sockets.size === 0) events.emit('empty');
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    upstream: { host, port: (server.address() as AddressInfo).port },
    async drained() {
      if (sockets.size === 0) return;
      await once(events, 'empty', { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => {
        throw new Error(`a connection to ${name} was still open after ${DRAIN_MS / 1000} s`);
      });
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}
