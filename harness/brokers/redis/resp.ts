// RESP2 and RESP3, in both directions.

const LF = 0x0a;
const MINUS = 0x2d;
const ZERO = 0x30;
const CRLF_LENGTH = 2;
const MAX_LINE_BYTES = 64 * 1024;
const MAX_DEPTH = 32;
const BULKS = '$!=';
const SIMPLE = '+-:_#,(';
/** How many values follow for each that the header counts. */
const AGGREGATES: Record<string, number> = { '*': 1, '~': 1, '>': 1, '%': 2, '|': 2 };

/** Numbers stay text. A map is a list of pairs, which is how RESP2 gives the streams of a read. */
export type Value = Buffer | Value[] | Error | null;

/** Finds where the values of one direction end. A long one comes in many pieces, and none is looked at twice. */
export class Measurer {
  private at = 0;
  private wanted = 1;

  /** Where the value ends, or, if that is past what has arrived, the least that is needed to tell more. */
  valueLength(bytes: Buffer): number | undefined {
    for (; this.wanted > 0; this.wanted--) {
      const { at } = this;
      if (at > bytes.length) return at;
      const end = lineEnd(bytes, at);
      if (end === undefined) return undefined;
      const type = String.fromCharCode(bytes[at] ?? 0);
      const perItem = AGGREGATES[type];
      this.at = end;
      if (BULKS.includes(type)) {
        const size = sizeIn(bytes, at, end);
        if (size >= 0) this.at += size + CRLF_LENGTH;
      } else if (perItem) {
        // An attribute comes before the value that it is about.
        this.wanted += Math.max(0, sizeIn(bytes, at, end)) * perItem + (type === '|' ? 1 : 0);
      } else if (!SIMPLE.includes(type)) throw new Error('not a RESP value');
    }
    const length = this.at;
    if (length <= bytes.length) [this.at, this.wanted] = [0, 1];
    return length;
  }

  /** A command is an array, or a line of words as typed into telnet. */
  commandLength(bytes: Buffer): number | undefined {
    return isInline(bytes) ? lineEnd(bytes, 0) : this.valueLength(bytes);
  }
}

export function parseCommand(frame: Buffer): Buffer[] {
  if (!isInline(frame)) return items(parseValue(frame)).filter((word) => Buffer.isBuffer(word));
  return (frame.toString().match(/\S+/g) ?? []).map((word) => Buffer.from(word));
}

/** For a whole frame. Bulk strings are views of it. */
export function parseValue(frame: Buffer): Value {
  let at = 0;
  function next(depth: number): Value {
    if (depth > MAX_DEPTH) throw new RangeError('nested too deeply');
    const start = at;
    const type = String.fromCharCode(frame[start] ?? 0);
    at = frame.indexOf(LF, start) + 1;
    if (type === '_') return null;
    if (SIMPLE.includes(type)) return scalar(type, frame.subarray(start + 1, at - CRLF_LENGTH));
    const size = sizeIn(frame, start, at);
    if (size < 0 && type !== '|') return null;
    if (BULKS.includes(type)) return scalar(type, frame.subarray(at, (at += size + CRLF_LENGTH) - CRLF_LENGTH));
    const values: Value[] = [];
    while (values.length < size)
      values.push(AGGREGATES[type] === 2 ? [next(depth + 1), next(depth + 1)] : next(depth + 1));
    return type === '|' ? next(depth + 1) : values;
  }
  try {
    return next(0);
  } catch {
    // No command that moves messages has such a reply.
    return null;
  }
}

export function items(value: Value | undefined): Value[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: Value | undefined): string {
  return value instanceof Buffer ? value.toString() : '';
}

function scalar(type: string, bytes: Buffer): Value {
  return type === '-' || type === '!' ? new Error(bytes.toString()) : bytes;
}

function isInline(bytes: Buffer): boolean {
  return bytes[0] !== '*'.charCodeAt(0);
}

function lineEnd(bytes: Buffer, start: number): number | undefined {
  const end = bytes.indexOf(LF, start) + 1;
  if ((end || bytes.length) - start > MAX_LINE_BYTES) throw new Error('a RESP line without an end');
  return end || undefined;
}

/** A null's size is -1. */
function sizeIn(bytes: Buffer, start: number, end: number): number {
  if (bytes[start + 1] === MINUS) return -1;
  let size = 0;
  for (let at = start + 1; at < end - CRLF_LENGTH; at++) {
    const digit = bytes[at]! - ZERO;
    if (digit < 0 || digit > 9) throw new Error('a RESP value without a length');
    size = size * 10 + digit;
  }
  return size;
}
