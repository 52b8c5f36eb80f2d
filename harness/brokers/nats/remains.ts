// The final read: what consumers are still owed, message by message, and what was dead-lettered.
import { nanos, type ConsumerInfo, type JetStreamManager, type NatsConnection } from 'nats';
import type { Facts } from '../../history/events.ts';
import type { FindIds } from '../../wire/protocol.ts';
import type { Remains } from '../broker.ts';
import type { ConsumerRecord } from './ledger.ts';
import { ifFound } from './errors.ts';
import { maybeUnacked, nak } from './pending.ts';
import type { JetStreamSettings } from './settings.ts';
import { idOf, storedAt, storedFrom, streamOf } from './streams.ts';
import { advisoryEvent, overlap, type Advisory } from './subjects.ts';

/** Far enough that asking about a message does not bring it out. */
const LONG_DELAY = nanos(3_600_000);

export class StoreReader {
  constructor(
    private readonly jsm: JetStreamManager,
    private readonly nc: NatsConnection,
    private readonly findIds: FindIds,
  ) {}

  /** Not yet delivered, or unacknowledged with deliveries left. */
  async owed(record: ConsumerRecord, info: ConsumerInfo): Promise<string[]> {
    const { max_deliver = -1, filter_subject, filter_subjects = [filter_subject || '>'] } = info.config;
    const unacked = await nak(this.nc, info, maybeUnacked(info), LONG_DELAY);
    // One may have run out of deliveries in the meantime.
    if (unacked.length !== info.num_ack_pending)
      throw new Error(`${info.name} counts ${info.num_ack_pending} unacknowledged, but ${unacked.length} were found`);
    const due = unacked.filter((seq) => max_deliver < 0 || (record.delivered.get(seq)?.deliveries ?? 0) < max_deliver);

    const ids: (string | undefined)[] = [];
    for await (const message of storedAt(this.jsm, record.stream, due)) ids.push(idOf(message, this.findIds));
    if (info.num_pending > 0) {
      for await (const message of storedFrom(this.jsm, record.stream, info.delivered.stream_seq + 1))
        if (filter_subjects.some((filter) => overlap(filter, message.subject))) ids.push(idOf(message, this.findIds));
    }
    return ids.filter((id) => id !== undefined);
  }

  /** The id of each message that is stored on the subject, in order. */
  async idsOn(subject: string): Promise<string[]> {
    const stream = await streamOf(this.jsm, subject);
    if (stream === undefined) return [];
    const ids = [];
    for await (const message of storedFrom(this.jsm, stream))
      if (overlap(subject, message.subject)) ids.push(idOf(message, this.findIds));
    return ids.filter((id) => id !== undefined);
  }

  /** Where there are copies, the advisories only lead to them. An advisory is no use once its original is gone. */
  async deadLetters({ subject, advisories }: JetStreamSettings['deadLetters']): Promise<Remains['deadLetters']> {
    if (subject !== undefined) return (await this.idsOn(subject)).map((id) => ({ id }));
    if (advisories === undefined) return [];
    const letters = [];
    for await (const stored of storedFrom(this.jsm, advisories)) {
      const { stream, stream_seq: seq, deliveries } = stored.json<Advisory>();
      const original = await ifFound(this.jsm.streams.getMessage(stream, { seq }));
      const id = original && idOf(original, this.findIds);
      if (id !== undefined) letters.push({ id, facts: { advisory: advisoryEvent(stored.subject), deliveries } });
    }
    return letters;
  }

  /** For each message that the consumer has given up, whether the stream still has it. */
  async givenUp(record: ConsumerRecord): Promise<Remains['state']> {
    const seqs = [...record.givenUp];
    const stored = new Set<number>();
    for await (const { seq } of storedAt(this.jsm, record.stream, seqs)) stored.add(seq);
    return seqs.flatMap((seq) => record.idsAt(seq).map((id) => ({ id, facts: { stored: stored.has(seq) } })));
  }

  async streamState(stream: string): Promise<Facts | undefined> {
    const state = (await ifFound(this.jsm.streams.info(stream)))?.state;
    return state && { stream, messages: state.messages, first_seq: state.first_seq, last_seq: state.last_seq };
  }
}

export function consumerState(info: ConsumerInfo): Facts {
  return {
    consumer: info.name,
    ack_floor: info.ack_floor.stream_seq,
    stream_seq: info.delivered.stream_seq,
    consumer_seq: info.delivered.consumer_seq,
    num_pending: info.num_pending,
    num_ack_pending: info.num_ack_pending,
  };
}
