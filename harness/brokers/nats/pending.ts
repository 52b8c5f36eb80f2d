// A consumer's unacknowledged messages. The API only counts them; but a Nak is ignored for any other message, and an
// advisory names each one that was not ignored.
import type { ConsumerInfo, NatsConnection } from 'nats';
import { range } from '../outstanding.ts';
import { REQUEST_TIMEOUT_MS } from './nodes.ts';
import { ackSubject, advisorySubject, type Advisory, type ConsumerName } from './subjects.ts';

/** The stream sequences among which the unacknowledged ones are. */
export function maybeUnacked({ num_ack_pending, ack_floor, delivered }: ConsumerInfo): number[] {
  return num_ack_pending === 0 ? [] : range(ack_floor.stream_seq + 1, delivered.stream_seq);
}

/** A consumer takes acks from one queue, in order. This puts a harmless one at its end, and waits for the reply. */
export async function acksApplied(nc: NatsConnection, name: ConsumerName): Promise<void> {
  await nc.request(ackSubject(name, Number.MAX_SAFE_INTEGER, 1), '+WPI', { timeout: REQUEST_TIMEOUT_MS });
}

/** Makes each of the messages that is unacknowledged due after the delay, and gives their sequences. */
export async function nak(nc: NatsConnection, info: ConsumerInfo, seqs: number[], delayNs: number): Promise<number[]> {
  if (seqs.length === 0) return [];
  const name = { stream: info.stream_name, consumer: info.name };
  const naked = new Set<number>();
  const advisories = nc.subscribe(advisorySubject('MSG_NAKED', name.stream, name.consumer), {
    callback: (error, advisory) => !error && naked.add(advisory.json<Advisory>().stream_seq),
  });
  try {
    const body = `-NAK {"delay":${delayNs}}`;
    for (const seq of seqs) nc.publish(ackSubject(name, seq, info.delivered.consumer_seq), body);
    await acksApplied(nc, name);
    return seqs.filter((seq) => naked.has(seq));
  } finally {
    advisories.unsubscribe();
  }
}
