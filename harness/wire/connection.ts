import net, { type Socket } from 'node:net';
import type { Address } from '../runtime/service.ts';
import { Framer } from './framer.ts';
import type { Conversation, Direction, Sighting } from './protocol.ts';

/**
 * `drop` loses this frame and all behind it: no network leaves a hole in a TCP stream. `close` loses it, and ends the
 * connection. `refuse` has the client see an error.
 */
export type Passage = 'pass' | 'drop' | 'refuse' | 'close';

export interface Watcher {
  /** Asked about each frame that shows something. Until a promise settles, the frame and all behind it wait. */
  admit(connection: Connection, direction: Direction, sightings: readonly Sighting[]): Passage | Promise<Passage>;
  /** The server's side has ended; the sightings are what that showed. */
  ended(connection: Connection, sightings: readonly Sighting[]): void;
}

interface Flow {
  direction: Direction;
  from: Socket;
  to: Socket;
  framer: Framer;
  held: boolean;
  dropping: boolean;
  unreadable: boolean;
  ended: boolean;
  /** Frames to write that follow each other in memory, so that they go out in one call. */
  run?: { first: Buffer; length: number };
}

/** One client connection through the tap. Bytes are passed on unchanged, a whole frame at a time. */
export class Connection {
  /** Resolves when the server's side has ended, and all that it sent was read. */
  readonly ended: Promise<void>;
  private readonly server: Socket;
  private readonly flows: Record<Direction, Flow>;
  private markEnded?: () => void;
  private severed = false;
  private silent = false;
  private refused = false;

  constructor(
    private readonly client: Socket,
    upstream: Address,
    private readonly conversation: Conversation,
    private readonly watcher: Watcher,
  ) {
    this.ended = new Promise((resolve) => (this.markEnded = resolve));
    this.server = net.connect({ ...upstream, allowHalfOpen: true });
    this.flows = { up: this.open('up', client, this.server), down: this.open('down', this.server, client) };
  }

  /** Grows with each byte on the server's side that goes this way, and when that side ends. */
  traffic(direction: Direction): number {
    const bytes = direction === 'up' ? (this.server.bytesWritten ?? 0) : this.server.bytesRead;
    return 1 + bytes + Number(this.flows.down.ended);
  }

  /** Whether a frame passed on now could arrive. */
  reaches(direction: Direction): boolean {
    const { to, dropping } = this.flows[direction];
    if (this.severed || dropping || !to.writable) return false;
    return direction === 'up' ? !this.flows.down.ended : !to.destroyed;
  }

  /** The server sees the client go, and the client sees nothing, until `close`. */
  sever(): void {
    this.flush(this.flows.up);
    this.severed = true;
    this.server.end();
    // What the server still sends is read, as it tells what this client was given.
    this.server.resume();
  }

  /** Neither side hears anything again, not even the other's end. */
  silence(): void {
    this.silent = true;
    this.conversation.silenced?.();
  }

  close(): void {
    this.silent = false;
    this.flush(this.flows.down);
    this.sever();
    this.client.destroySoon();
    this.pump(this.flows.down);
  }

  destroy(): void {
    this.client.destroy();
    this.server.destroy();
  }

  private open(direction: Direction, from: Socket, to: Socket): Flow {
    const framer = new Framer(this.conversation, direction);
    const flow: Flow = { direction, from, to, framer, held: false, dropping: false, unreadable: false, ended: false };
    const end = (): void => {
      flow.ended = true;
      this.pump(flow);
    };
    from.allowHalfOpen = true;
    from.setNoDelay();
    from.on('data', (chunk: Buffer) => {
      if (this.silent || (this.severed && direction === 'up')) return;
      framer.add(chunk);
      this.pump(flow);
    });
    from.on('end', end).on('close', end).on('error', end);
    to.on('drain', () => this.pump(flow)).on('close', () => this.pump(flow));
    return flow;
  }

  private pump(flow: Flow): void {
    while (!flow.held && !this.silent) {
      const read = this.nextFrame(flow);
      if (!read) break;
      const passage = read.sightings.length ? this.watcher.admit(this, flow.direction, read.sightings) : 'pass';
      if (typeof passage === 'string') {
        this.follow(flow, read, passage);
        continue;
      }
      flow.held = true;
      void passage.then((decided) => {
        this.follow(flow, read, decided);
        flow.held = false;
        this.pump(flow);
      });
    }
    this.flush(flow);
    if (flow.held || (flow.to.writableNeedDrain && !this.severed)) flow.from.pause();
    else flow.from.resume();
    if (flow.ended && !flow.held && !this.silent) this.finish(flow);
  }

  private nextFrame(flow: Flow): { frame: Buffer; sightings: readonly Sighting[] } | undefined {
    if (this.severed && flow.direction === 'up') return undefined;
    if (flow.unreadable) {
      const frame = flow.framer.rest();
      return frame.length ? { frame, sightings: [] } : undefined;
    }
    let frame: Buffer | undefined;
    try {
      frame = flow.framer.next();
      if (!frame) return undefined;
      const sightings = this.conversation.read(flow.direction, frame);
      if (this.refused && flow.direction === 'down') frame = this.conversation.amend?.(frame) ?? frame;
      return { frame, sightings };
    } catch (error) {
      flow.unreadable = true;
      const reason = `the tap cannot read this connection: ${(error as Error).message}`;
      return { frame: frame ?? flow.framer.rest(), sightings: [{ saw: 'unsupported', reason }] };
    }
  }

  private follow(flow: Flow, read: { frame: Buffer; sightings: readonly Sighting[] }, passage: Passage): void {
    if (passage === 'pass') {
      this.send(flow, read.frame);
      if (flow.direction === 'up' && this.reaches('up')) this.conversation.passedUp?.();
    } else if (passage === 'close') this.close();
    else if (passage === 'drop') flow.dropping = true;
    else {
      const step = read.sightings.findLast((sighting) => sighting.saw === 'step')?.step;
      const refusal = (step && this.conversation.refuse?.(step)) ?? { close: true };
      this.refused = true;
      if (refusal.up) this.send(this.flows.up, refusal.up);
      if (refusal.down) this.send(this.flows.down, refusal.down);
      this.flush(this.flows.down);
      if (refusal.close) this.close();
    }
  }

  private send(flow: Flow, frame: Buffer): void {
    const { run, dropping } = flow;
    if (dropping) return;
    if (run && run.first.buffer === frame.buffer && run.first.byteOffset + run.length === frame.byteOffset) {
      run.length += frame.length;
      return;
    }
    this.flush(flow);
    flow.run = { first: frame, length: frame.length };
  }

  private flush(flow: Flow): void {
    const { run } = flow;
    flow.run = undefined;
    if (run?.length && !this.severed && flow.to.writable) {
      flow.to.write(Buffer.from(run.first.buffer, run.first.byteOffset, run.length));
    }
  }

  private finish(flow: Flow): void {
    this.send(flow, flow.framer.rest());
    this.flush(flow);
    if (flow.direction === 'up') {
      this.server.end();
      return;
    }
    if (!this.markEnded) return;
    if (!this.severed) {
      // A reset is passed on as one, since clients treat it otherwise than an orderly end.
      if (this.server.errored && !this.client.destroyed && !this.client.writableLength && this.client.writable) {
        this.client.resetAndDestroy();
      } else this.client.destroySoon();
    }
    this.server.destroy();
    this.markEnded();
    this.markEnded = undefined;
    this.watcher.ended(this, this.conversation.closed?.() ?? []);
  }
}
