import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Network } from '../network.ts';

/** The harness's own network. */
export const hostNetwork: Network = {
  async listen(port) {
    const server = createServer().listen(port, '127.0.0.1');
    await once(server, 'listening');
    return server;
  },
  enter: (command) => command,
};
