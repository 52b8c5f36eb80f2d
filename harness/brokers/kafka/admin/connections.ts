import net from 'node:net';
import type { Address } from '../../../runtime/service.ts';
import { frameLength } from '../protocol/api.ts';

/** A paused node keeps its connections open and says nothing. */
const SILENCE_LIMIT_MS = 5000;

/** Connections to one node. A broker serves each in order, so every request that is under way has its own. */
export class Connections {
  private readonly all = new Set<net.Socket>();
  private readonly idle = new Set<net.Socket>();

  constructor(private readonly address: Address) {}

  exchange(request: Buffer): Promise<Buffer> {
    const [socket = this.connect()] = this.idle;
    this.idle.delete(socket);
    return new Promise((resolve, reject) => {
      const chunks: Buffer[] = [];
      let size = 0;
      let wanted: number | undefined;
      const onClose = (): void => reject(socket.errored ?? new Error('the broker closed the connection'));
      const onData = (chunk: Buffer): void => {
        chunks.push(chunk);
        size += chunk.length;
        wanted ??= frameLength(Buffer.concat(chunks));
        if (size !== wanted) return;
        this.idle.add(socket.off('data', onData).off('close', onClose).setTimeout(0));
        resolve(Buffer.concat(chunks));
      };
      socket.on('data', onData).on('close', onClose).setTimeout(SILENCE_LIMIT_MS).write(request);
    });
  }

  close(): void {
    for (const socket of this.all) socket.destroy();
  }

  private connect(): net.Socket {
    const socket = net.connect({ ...this.address, noDelay: true });
    this.all.add(socket);
    socket.on('timeout', () => socket.destroy(new Error('the broker does not answer')));
    socket.on('error', () => {}); // 'close' follows, and tells whoever is waiting.
    socket.on('close', () => {
      this.all.delete(socket);
      this.idle.delete(socket);
    });
    return socket;
  }
}
