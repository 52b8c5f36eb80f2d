// Subjects, and what JetStream encodes in them.

export interface ConsumerName {
  stream: string;
  consumer: string;
}

/** One delivery, as its reply subject describes it. */
export interface Receipt extends ConsumerName {
  deliveries: number;
  streamSeq: number;
  consumerSeq: number;
}

/** Whether some subject matches both patterns. */
export function overlap(one: string, other: string): boolean {
  const [a, b] = [one.split('.'), other.split('.')];
  for (let i = 0; i < Math.min(a.length, b.length); i++) {
    if (a[i] === '>' || b[i] === '>') return true;
    if (a[i] !== b[i] && a[i] !== '*' && b[i] !== '*') return false;
  }
  return a.length === b.length;
}

/** The subject itself, where that is a legal name for a stream. */
export function streamNameFor(subject: string): string {
  return subject.replace(/[\s.*>/\\]/g, '_');
}

export function parseReceipt(subject: string | undefined): Receipt | undefined {
  if (!subject?.startsWith('$JS.ACK.')) return undefined;
  const tokens = subject.split('.');
  if (tokens.length !== 9 && tokens.length < 11) return undefined;
  // The longer form has a domain and an account first.
  const [stream = '', consumer = '', deliveries, streamSeq, consumerSeq] = tokens.slice(tokens.length === 9 ? 2 : 4);
  return {
    stream,
    consumer,
    deliveries: Number(deliveries),
    streamSeq: Number(streamSeq),
    consumerSeq: Number(consumerSeq),
  };
}

export function ackSubject({ stream, consumer }: ConsumerName, streamSeq: number, consumerSeq: number): string {
  return `$JS.ACK.${stream}.${consumer}.1.${streamSeq}.${consumerSeq}.0.0`;
}

/** What follows `$JS.API.`, or `$JS.<domain>.API.`. */
export function apiCall(subject: string): string | undefined {
  return /^\$JS\.(?:[^.]+\.)?API\.(.+)/.exec(subject)?.[1];
}

export function advisorySubject(event: string, stream = '*', consumer = '*'): string {
  return `$JS.EVENT.ADVISORY.CONSUMER.${event}.${stream}.${consumer}`;
}

/** The advisories that say that a consumer will not be given a message again. */
export const GIVEN_UP = ['MAX_DELIVERIES', 'MSG_TERMINATED'];

export interface Advisory {
  stream: string;
  consumer: string;
  stream_seq: number;
  deliveries: number;
}

export function advisoryEvent(subject: string): string {
  return subject.split('.')[4] ?? '';
}
