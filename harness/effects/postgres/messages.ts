// The few messages of PostgreSQL's protocol 3 that have to be read or written. A typed frame is a letter, a length
// that counts itself, and the fields.

/** Reads a typed frame's fields in order. Throws when they run past its end. */
export class Fields {
  private at = 5;

  constructor(private readonly frame: Buffer) {}

  string(): string {
    const end = this.frame.indexOf(0, this.at);
    if (end < 0) throw new Error('a PostgreSQL message ends within a string');
    const text = this.frame.toString('utf8', this.at, end);
    this.at = end + 1;
    return text;
  }

  /** A count of 16 bits, and that many items. */
  list<Item>(item: () => Item): Item[] {
    return Array.from({ length: this.uint16() }, item);
  }

  uint16(): number {
    this.at += 2;
    return this.frame.readUInt16BE(this.at - 2);
  }

  /** Bytes after their length. NULL gives none. */
  value(): Buffer {
    const start = this.at + 4;
    this.at = start + Math.max(0, this.frame.readInt32BE(this.at));
    return this.frame.subarray(start, this.at);
  }
}

const ARRAY_HEADER = 20;

/** How a binary value would be written, were it an int4, an int8, a uuid or a flat array of those. */
function binaryAsText(value: Buffer): string {
  if (value.length === 4) return String(value.readInt32BE());
  if (value.length === 8) return String(value.readBigInt64BE());
  if (value.length === 16) return value.toString('hex').replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  if (value.length <= ARRAY_HEADER || value.readInt32BE() !== 1) return '';
  const elements: string[] = [];
  for (let at = ARRAY_HEADER; at + 4 <= value.length;) {
    const length = Math.max(0, value.readInt32BE(at));
    if (length <= 16) elements.push(binaryAsText(value.subarray(at + 4, at + 4 + length)));
    at += 4 + length;
  }
  return elements.join(' ');
}

/** `values` has each parameter as it was sent, and a binary one as text too. */
export function readBind(frame: Buffer): { portal: string; statement: string; values: (Buffer | string)[] } {
  const fields = new Fields(frame);
  const portal = fields.string();
  const statement = fields.string();
  const formats = fields.list(() => fields.uint16());
  const values = fields
    .list(() => fields.value())
    .flatMap((value, index) => (formats[formats.length === 1 ? 0 : index] ? [value, binaryAsText(value)] : [value]));
  return { portal, statement, values };
}

/** "SQLSTATE message". */
export function readError(frame: Buffer): string {
  const fields = frame.toString('utf8', 5).split('\0');
  return ['C', 'M'].map((code) => fields.find((field) => field.startsWith(code))?.slice(1)).join(' ');
}

function message(type: string, body: string): Buffer {
  const frame = Buffer.from(`${type}....${body}`);
  frame.writeInt32BE(frame.length - 1, 1);
  return frame;
}

export const query = (sql: string): Buffer => message('Q', `${sql}\0`);

export const execute = (portal: string): Buffer => message('E', `${portal}\0\0\0\0\0`);

export const copyFail = (reason: string): Buffer => message('f', `${reason}\0`);

export const error = (code: string, text: string): Buffer => message('E', `SERROR\0VERROR\0C${code}\0M${text}\0\0`);
