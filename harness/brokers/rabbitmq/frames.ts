// AMQP 0-9-1 frames: where one ends, and the fields that the tap reads.
import type { Direction } from '../../wire/protocol.ts';

export const FrameType = { method: 1, header: 2, body: 3, heartbeat: 8 } as const;

const method = (classId: number, methodId: number): number => classId * 0x10000 + methodId;

export const Method = {
  tuneOk: method(10, 31),
  connectionClose: method(10, 50),
  blocked: method(10, 60),
  unblocked: method(10, 61),
  channelOpen: method(20, 10),
  channelClose: method(20, 40),
  exchangeDeclare: method(40, 10),
  queueDeclare: method(50, 10),
  queueDeclareOk: method(50, 11),
  consume: method(60, 20),
  consumeOk: method(60, 21),
  cancel: method(60, 30),
  cancelOk: method(60, 31),
  publish: method(60, 40),
  return: method(60, 50),
  deliver: method(60, 60),
  get: method(60, 70),
  getOk: method(60, 71),
  getEmpty: method(60, 72),
  ack: method(60, 80),
  reject: method(60, 90),
  recoverAsync: method(60, 100),
  recover: method(60, 110),
  recoverOk: method(60, 111),
  nack: method(60, 120),
  confirmSelect: method(85, 10),
  txSelect: method(90, 10),
  txCommit: method(90, 20),
  txCommitOk: method(90, 21),
  txRollback: method(90, 30),
} as const;

const FRAME_TYPES = new Set<number>(Object.values(FrameType));
/** Type, channel and size. One more byte ends the frame. */
const PREFIX_BYTES = 7;
const GREETING_BYTES = 8;
const TLS_HANDSHAKE = 0x16;

/** `first`: nothing has gone this way yet, so a client's greeting is due. */
export function frameLength(direction: Direction, bytes: Buffer, first: boolean): number | undefined {
  if (first && direction === 'up') return GREETING_BYTES;
  if (bytes.length === 0) return undefined;
  if (!FRAME_TYPES.has(bytes.readUInt8(0))) throw new Error('not an AMQP 0-9-1 frame');
  return bytes.length < PREFIX_BYTES ? undefined : PREFIX_BYTES + bytes.readUInt32BE(3) + 1;
}

/** Why a client that opens with these bytes cannot be followed, if it cannot. */
export function unsupportedGreeting(greeting: Buffer): string | undefined {
  if (greeting[0] === TLS_HANDSHAKE) return 'the client insists on TLS (amqps://); let it connect to RabbitMQ without';
  if (greeting.toString('latin1', 0, 4) !== 'AMQP') return 'the client does not speak AMQP to RabbitMQ';
  const speaksOneZero = greeting.toString('hex', 5) === '010000';
  return speaksOneZero ? 'the client speaks AMQP 1.0, and only AMQP 0-9-1 can be followed' : undefined;
}

export function splitFrame(frame: Buffer): { type: number; channel: number; payload: Buffer } {
  return { type: frame.readUInt8(0), channel: frame.readUInt16BE(1), payload: frame.subarray(PREFIX_BYTES, -1) };
}

/** Reads fields in turn. Throws a RangeError past the end. */
export class Fields {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  skip(length: number): this {
    this.at += length;
    return this;
  }

  short(): number {
    return this.bytes.readUInt16BE(this.advance(2));
  }

  long(): number {
    return this.bytes.readUInt32BE(this.advance(4));
  }

  longLong(): number {
    return this.long() * 2 ** 32 + this.long();
  }

  shortString(): string {
    const length = this.bytes.readUInt8(this.advance(1));
    return this.bytes.toString('utf8', this.advance(length), this.at);
  }

  /** Adjacent flags share one byte, the first in its lowest bit. */
  flags(): [boolean, boolean, boolean, boolean, boolean] {
    const bits = this.bytes.readUInt8(this.advance(1));
    return [!!(bits & 1), !!(bits & 2), !!(bits & 4), !!(bits & 8), !!(bits & 16)];
  }

  private advance(length: number): number {
    this.at += length;
    return this.at - length;
  }
}

export interface ContentHeader {
  bodySize: number;
  persistent: boolean;
  expirationMs: number;
}

export function readContentHeader(payload: Buffer): ContentHeader {
  const fields = new Fields(payload).skip(4);
  const bodySize = fields.longLong();
  const present = fields.short();
  const has = (property: number): boolean => (present & (0x8000 >> property)) !== 0;
  if (has(0)) fields.shortString(); // content type
  if (has(1)) fields.shortString(); // content encoding
  if (has(2)) fields.skip(fields.long()); // headers
  const persistent = has(3) && fields.flags()[1]; // delivery mode 2
  if (has(4)) fields.skip(1); // priority
  if (has(5)) fields.shortString(); // correlation id
  if (has(6)) fields.shortString(); // reply to
  return { bodySize, persistent, expirationMs: has(7) ? Number(fields.shortString()) || 0 : 0 };
}
