import type { NatsConnection } from 'nats';
import { withDeadline } from '../../waiting.ts';

export const isOpen = (nc: NatsConnection): boolean => !nc.isClosed();

const flushing = new WeakMap<NatsConnection, Set<(error: Error) => void>>();

/** The client's own flush has no deadline, and never ends if the connection closes first. */
export function flush(nc: NatsConnection, timeoutMs: number): Promise<void> {
  const waiting = flushing.get(nc) ?? new Set();
  if (!flushing.has(nc)) {
    flushing.set(nc, waiting);
    void nc.closed().then(() => waiting.forEach((reject) => reject(new Error('CONNECTION_CLOSED'))));
  }
  const flushed = new Promise<void>((resolve, reject) => {
    waiting.add(reject);
    void nc
      .flush()
      .then(resolve, reject)
      .finally(() => waiting.delete(reject));
  });
  return withDeadline(flushed, timeoutMs, 'no answer to a flush');
}
