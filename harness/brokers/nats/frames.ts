// The NATS client protocol: a control line, and after PUB, HPUB, MSG and HMSG a payload of the length that ends it.
import { TLS_HANDSHAKE, tlsRecordLength } from '../../wire/tls.ts';

const LF = 0x0a;
const CRLF_LENGTH = 2;
/** The server allows a client 4 KB by default; its own INFO can be longer. */
const MAX_LINE_BYTES = 64 * 1024;
const WITH_PAYLOAD = /^H?(?:PUB|MSG)[ \t]/i;
const SPACE = 0x20;
const HEADER_VERSION = 'NATS/1.0';

export interface Message {
  op: 'PUB' | 'MSG';
  subject: string;
  reply: string | undefined;
  /** Headers and body together. */
  payload: Buffer;
  headerLength: number;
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
  const words = line.split(/[ \t]+/);
  const verb = (words[0] ?? '').toUpperCase();
  if (!WITH_PAYLOAD.test(line)) return { op: 'other', verb, rest: line.slice(verb.length).trim() };

  const op = verb.endsWith('PUB') ? 'PUB' : 'MSG';
  words.pop(); // The total length.
  const headerLength = verb.startsWith('H') ? Number(words.pop()) || 0 : 0;
  // A MSG has the subscription's id before its reply subject.
  const reply = words[op === 'MSG' ? 3 : 2];
  return { op, subject: words[1] ?? '', reply, payload: frame.subarray(lineLength, -CRLF_LENGTH), headerLength };
}

export function bodyOf({ payload, headerLength }: Message): string {
  return payload.toString('utf8', headerLength);
}

/** The server's own messages, such as `408 Request Timeout`, have it on the first line of their headers. */
export function statusOf({ payload, headerLength }: Message): string | undefined {
  if (!headerLength || payload[HEADER_VERSION.length] !== SPACE) return undefined;
  return /^ +(\d{3}[^\r]*)/.exec(payload.toString('utf8', HEADER_VERSION.length, headerLength))?.[1];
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
