// Asks the script of inspector-script.ts.
import net from 'node:net';
import { text } from 'node:stream/consumers';
import type { Address } from '../../runtime/service.ts';

export interface QueueState {
  name: string;
  ready: number;
  unacked: number;
  /** The Erlang node, such as `rabbitmq-1@localhost`. */
  leader: string;
  exclusive: boolean;
  ttlMs: number | null;
  deadLettersTo: string[];
}

/** Each command's arguments, and its answer. */
interface Commands {
  /** Exact and current. Null asks for all; a name that does not exist is left out. */
  queues(names: string[] | null): QueueState[];
  /** All that another connection can delete. */
  names(): { queues: string[]; exchanges: string[] };
  /** The bytes read from each of this node's connections. What they said has reached the queues. */
  flush(): number[];
  'set-policy'(name: string, pattern: string, definition: object, priority: number): null;
  'clear-policy'(name: string): null;
  /** Sets this node's watermark to zero, or back. Says whether it now has the alarm. */
  'memory-alarm'(raised: boolean): boolean;
  /** Closes the connections that an alarm has blocked. Says whether this node still has its memory alarm. */
  'close-blocked'(): boolean;
  'running-nodes'(): number;
}

export type Ask = <Name extends keyof Commands>(
  name: Name,
  ...args: Parameters<Commands[Name]>
) => Promise<ReturnType<Commands[Name]>>;

const TIMEOUT_MS = 10_000;

export function inspectorAt(address: Address): Ask {
  return async (name, ...args) => {
    const socket = net.connect({ ...address, signal: AbortSignal.timeout(TIMEOUT_MS) });
    socket.write(`${JSON.stringify([name, ...args])}\n`);
    const reply = await text(socket).catch(() => '');
    if (!reply) throw new Error('RabbitMQ does not answer');
    const { value, error } = JSON.parse(reply) as { value: never; error?: string };
    if (error !== undefined) throw new Error(`RabbitMQ: ${error.trim()}`);
    return value;
  };
}
