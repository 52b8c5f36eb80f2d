// Declaring streams and consumers, and reading a stream without becoming its consumer, which retention would notice.
import { nanos, type ConsumerConfig, type JetStreamManager, type StoredMsg, type StreamConfig } from 'nats';
import type { FindIds } from '../../wire/protocol.ts';
import { range } from '../outstanding.ts';
import { ifFound } from './errors.ts';
import type { JetStreamSettings } from './settings.ts';
import { streamNameFor } from './subjects.ts';

const READS_AT_ONCE = 256;

export function streamName({ stream, source }: JetStreamSettings): string {
  return stream.name ?? streamNameFor(source);
}

export function streamConfig(settings: JetStreamSettings): Partial<StreamConfig> {
  const { max_age = 0, duplicate_window = 0, ...rest } = settings.stream;
  return {
    subjects: [settings.source],
    num_replicas: settings.nodes,
    ...(rest as Partial<StreamConfig>),
    name: streamName(settings),
    max_age: nanos(max_age),
    duplicate_window: nanos(duplicate_window),
  };
}

export function consumerConfig({ consumer, group }: JetStreamSettings): Partial<ConsumerConfig> | undefined {
  if (!consumer) return undefined;
  const { ack_wait, backoff, ...rest } = consumer;
  return {
    ...(rest as Partial<ConsumerConfig>),
    durable_name: group,
    ack_wait: ack_wait && nanos(ack_wait),
    backoff: backoff?.map(nanos),
  };
}

/** The stream that stores the subject. */
export async function streamOf(jsm: JetStreamManager, subject: string): Promise<string | undefined> {
  return (await jsm.streams.names(subject).next())[0];
}

/** Those of the messages that are still stored, in order. */
export async function* storedAt(jsm: JetStreamManager, stream: string, seqs: number[]): AsyncGenerator<StoredMsg> {
  for (let at = 0; at < seqs.length; at += READS_AT_ONCE) {
    const reads = seqs.slice(at, at + READS_AT_ONCE).map((seq) => ifFound(jsm.streams.getMessage(stream, { seq })));
    yield* (await Promise.all(reads)).filter((message) => message !== undefined);
  }
}

export async function* storedFrom(jsm: JetStreamManager, stream: string, seq = 1): AsyncGenerator<StoredMsg> {
  const state = (await ifFound(jsm.streams.info(stream)))?.state;
  if (state?.messages) yield* storedAt(jsm, stream, range(Math.max(seq, state.first_seq), state.last_seq));
}

export function idOf({ header, data, subject }: StoredMsg, findIds: FindIds): string | undefined {
  const values = [...header].flatMap(([, values]) => values).join('\n');
  return findIds(Buffer.concat([Buffer.from(`${values}\n`), data]))[0] ?? findIds(subject)[0];
}
