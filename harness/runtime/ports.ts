// Ports are handed out in blocks. Whoever listens on a block's first port owns the rest of it, so two runs never pick
// the same port, even while its server is down, and the system frees the blocks of a run that crashes.
import { randomInt } from 'node:crypto';
import { createServer, type Server } from 'node:net';

export interface Reservation {
  ports: number[];
  release(): void;
}

const FIRST_PORT = 11_000;
/** From here on, Linux gives ports to outgoing connections (other systems start higher). */
const FIRST_EPHEMERAL_PORT = 32_768;
const BLOCK_SIZE = 8;
const BLOCKS = Math.floor((FIRST_EPHEMERAL_PORT - FIRST_PORT) / BLOCK_SIZE);

/** Free ports on 127.0.0.1, which no other reservation gets until they are released. */
export async function reservePorts(count: number): Promise<Reservation> {
  const sentinels: Server[] = [];
  const ports: number[] = [];
  const release = (): void => sentinels.splice(0).forEach((sentinel) => sentinel.close());
  const firstBlock = randomInt(BLOCKS);
  try {
    for (let tried = 0; ports.length < count; tried++) {
      if (tried === BLOCKS) throw new Error(`There are not ${count} free ports on 127.0.0.1`);
      const base = FIRST_PORT + ((firstBlock + tried) % BLOCKS) * BLOCK_SIZE;
      const sentinel = await listenIfFree(base);
      if (!sentinel) continue;
      sentinels.push(sentinel);
      for (let port = base + 1; port < base + BLOCK_SIZE && ports.length < count; port++) {
        if (await isFree(port)) ports.push(port);
      }
    }
  } catch (error) {
    release();
    throw error;
  }
  return { ports, release };
}

async function isFree(port: number): Promise<boolean> {
  const server = await listenIfFree(port);
  if (server) await new Promise((closed) => server.close(closed));
  return server !== undefined;
}

export function listenIfFree(port: number): Promise<Server | undefined> {
  return new Promise((resolve, reject) => {
    const server = createServer((socket) => socket.destroy()).unref();
    server.on('error', (error: NodeJS.ErrnoException) =>
      error.code === 'EADDRINUSE' ? resolve(undefined) : reject(error),
    );
    server.listen({ port, host: '127.0.0.1', exclusive: true }, () => resolve(server));
  });
}
