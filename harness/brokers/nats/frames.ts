// The NATS client protocol: a control line, and after PUB, HPUB, MSG and HMSG a payload of the length that ends it.
import { TLS_HANDSHAKE, tlsRecordLength } from '../../wire/tls.ts';

const LF = 0x0a;
const CRLF_LENGTH = 2;
/** The server allows a client 4 KB by default; its own INFO can be longer. */
const MAX_LINE_BYTES = 64 * 1024;
const WITH_PAYLOAD = /^H?(PUB|MSG)[ \t]/i;

export interface Message {
  op: 'PUB' | 'MSG';
  subject: string;
  reply: string | undefined;
  /** The header block, as it was sent. */
  headers: string;
  body: Buffer;
  /** Headers and body together. */
  payload: Buffer;
}

export type Frame = Message | { op: 'TLS' } | { op: 'other'; verb: string; rest: string };

export function frameLength(bytes: Buffer): number | undefined {
  if (bytes[0] === TLS_HANDSHAKE) return tlsRecordLength(bytes);
  const lineLength = bytes.indexOf(LF) + 1;
  if ((lineLength || bytes.length) > MAX_LINE_BYTES) throw new Error('a NATS control line without an end');
  if (lineLength === 0) return undefined;
  const line = bytes.toString('latin1', 0, lineLength);
  if (!WITH_PAYLOAD.test(line)) return lineLength;
  const size = /[ \t](\d+)[ \t]*\r?\n$/.exec(line)?.[1];
  if (size === undefined) throw new Error('a NATS message without a length');
  return lineLength + Number(size) + CRLF_LENGTH;
}

export function parseFrame(frame: Buffer): Frame {
  if (frame[0] === TLS_HANDSHAKE) return { op: 'TLS' };
  const lineLength = frame.indexOf(LF) + 1;
  const line = frame.toString('utf8', 0, lineLength).trimEnd();
  const [first = '', subject = '', ...rest] = line.split(/[ \t]+/);
  const verb = first.toUpperCase();
  if (!WITH_PAYLOAD.test(line)) return { op: 'other', verb, rest: line.slice(verb.length).trim() };

  const op = verb.endsWith('PUB') ? 'PUB' : 'MSG';
  rest.pop(); // The total length.
  const headerLength = verb.startsWith('H') ? Number(rest.pop()) || 0 : 0;
  const payload = frame.subarray(lineLength, -CRLF_LENGTH);
  return {
    op,
    subject,
    // A MSG has the subscription's id before it.
    reply: rest[op === 'MSG' ? 1 : 0],
    headers: payload.toString('utf8', 0, headerLength),
    body: payload.subarray(headerLength),
    payload,
  };
}

/** The server's own messages, such as `408 Request Timeout`, have it on the first line of their headers. */
export function statusOf({ headers }: Message): string | undefined {
  return /^NATS\/1\.0 +(\d{3}[^\r]*)/.exec(headers)?.[1];
}

/** The value, or undefined if the text is not a JSON object. Its fields are as the sender chose. */
export function parseObject<T>(text: string): Partial<T> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}
