// RESP2 and RESP3, in both directions.

const LF = 0x0a;
const CRLF_LENGTH = 2;
const MAX_LINE_BYTES = 64 * 1024;
const MAX_DEPTH = 32;
const BULKS = '$!=';
const SIMPLE = '+-:_#,(';
/** How many values follow for each that the header counts. */
const AGGREGATES: Record<string, number> = { '*': 1, '~': 1, '>': 1, '%': 2, '|': 2 };

/** Numbers stay text. A map is a list of pairs, which is how RESP2 gives the streams of a read. */
export type Value = Buffer | Value[] | Error | null;

/** Where a value ends, or, if that is past what has arrived, the least that is needed to tell more. */
export function valueLength(bytes: Buffer): number | undefined {
  let at = 0;
  for (let wanted = 1; wanted > 0; wanted--) {
    if (at > bytes.length) return at;
    const end = lineEnd(bytes, at);
    if (end === undefined) return undefined;
    const type = String.fromCharCode(bytes[at] ?? 0);
    const perItem = AGGREGATES[type];
    if (perItem) {
      // An attribute comes before the value that it is about.
      wanted += Math.max(0, sizeIn(bytes, at, end)) * perItem + (type === '|' ? 1 : 0);
      at = end;
    } else if (BULKS.includes(type)) {
      const size = sizeIn(bytes, at, end);
      at = size < 0 ? end : end + size + CRLF_LENGTH;
    } else if (SIMPLE.includes(type)) at = end;
    else throw new Error('not a RESP value');
  }
  return at;
}

/** A command is an array, or a line of words as typed into telnet. */
export function commandLength(bytes: Buffer): number | undefined {
  return isInline(bytes) ? lineEnd(bytes, 0) : valueLength(bytes);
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
    const item = (): Value => next(depth + 1);
    const values = Array.from({ length: size }, AGGREGATES[type] === 2 ? () => [item(), item()] : item);
    return type === '|' ? item() : values;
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

function sizeIn(bytes: Buffer, start: number, end: number): number {
  const size = Number(bytes.toString('latin1', start + 1, end));
  if (!Number.isSafeInteger(size)) throw new Error('a RESP value without a length');
  return size;
}
