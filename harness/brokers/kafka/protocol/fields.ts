// The types of Kafka's protocol. A message is described once with them, for all its versions and both directions.
import type { Reader } from './reader.ts';

/** Flexible versions have varint lengths, and tagged fields at the end of each struct. */
export interface Format {
  version: number;
  flexible: boolean;
}

/** A value with any of its members left out. Those are written as zero, empty or null. */
export type Given<T> = T extends Buffer ? T : T extends object ? { [K in keyof T]?: Given<T[K]> } : T;

export interface Field<T> {
  /** Its value in a version that does not have it. */
  absent: T;
  read(reader: Reader, format: Format): T;
  write(value: unknown, format: Format): Buffer[];
}

export type ValueOf<F> = F extends Field<infer T> ? T : never;

const NO_BYTES: Buffer = Buffer.alloc(0);
const NULL_LENGTH = -1;

function integer(size: 1 | 2 | 4 | 8): Field<number> {
  return {
    absent: 0,
    read: (reader) => reader.int(size),
    write(value: number = 0) {
      const wide = Buffer.alloc(8);
      wide.writeBigInt64BE(BigInt(value));
      return [wide.subarray(8 - size)];
    },
  };
}

export const int8 = integer(1);
export const int16 = integer(2);
export const int32 = integer(4);
export const int64 = integer(8);

/** As hexadecimal text. */
export const uuid: Field<string> = {
  absent: '',
  read: (reader) => reader.bytes(16).toString('hex'),
  write: (value: string = '00') => [Buffer.alloc(16, value, 'hex')],
};

function readLength(reader: Reader, format: Format, fixed: Field<number>): number {
  return format.flexible ? reader.unsignedVarint() - 1 : fixed.read(reader, format);
}

function writeLength(length: number, format: Format, fixed: Field<number>): Buffer[] {
  if (!format.flexible) return fixed.write(length, format);
  const digits = [];
  for (let rest = length + 1; digits.length === 0 || rest > 0; rest >>>= 7) {
    digits.push((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
  }
  return [Buffer.from(digits)];
}

function blob(fixed: Field<number>): Field<Buffer> {
  return {
    absent: NO_BYTES,
    read: (reader, format) => reader.bytes(Math.max(0, readLength(reader, format, fixed))),
    write: (value: Buffer = NO_BYTES, format) => [...writeLength(value.length, format, fixed), value],
  };
}

/** Null is read as empty, here and in strings and arrays. */
export const bytes = blob(int32);

const shortBytes = blob(int16);

export const string: Field<string> = {
  absent: '',
  read: (reader, format) => shortBytes.read(reader, format).toString(),
  write: (value: string = '', format) => shortBytes.write(Buffer.from(value), format),
};

/** Written as null when it is empty or left out. */
export const nullableString: Field<string> = {
  ...string,
  write: (value, format) => (value ? string.write(value, format) : writeLength(NULL_LENGTH, format, int16)),
};

export function array<T>(item: Field<T>): Field<T[]> {
  return {
    absent: [],
    read(reader, format) {
      const items = [];
      for (let left = readLength(reader, format, int32); left > 0; left--) items.push(item.read(reader, format));
      return items;
    },
    write: (values: unknown[] = [], format) => [
      ...writeLength(values.length, format, int32),
      ...values.flatMap((value) => item.write(value, format)),
    ],
  };
}

/** Written as null when it is left out. */
export function nullableArray<T>(item: Field<T>): Field<T[]> {
  const present = array(item);
  return {
    ...present,
    write: (value, format) => (value ? present.write(value, format) : writeLength(NULL_LENGTH, format, int32)),
  };
}

/** None of the tagged fields matters here. */
export const taggedFields: Field<void> = {
  absent: undefined,
  read(reader, { flexible }) {
    for (let left = flexible ? reader.unsignedVarint() : 0; left > 0; left--) {
      reader.unsignedVarint();
      reader.skip(reader.unsignedVarint());
    }
  },
  write: (_value, { flexible }) => (flexible ? [Buffer.of(0)] : []),
};

export function struct<Members extends Record<string, Field<unknown>>>(
  members: Members,
): Field<{ [Name in keyof Members]: ValueOf<Members[Name]> }> {
  type Value = { [Name in keyof Members]: ValueOf<Members[Name]> };
  const entries = Object.entries(members);
  return {
    absent: Object.fromEntries(entries.map(([name, field]) => [name, field.absent])) as Value,
    read(reader, format) {
      const value: Record<string, unknown> = {};
      for (const [name, field] of entries) value[name] = field.read(reader, format);
      taggedFields.read(reader, format);
      return value as Value;
    },
    write: (value: Record<string, unknown> = {}, format) => [
      ...entries.flatMap(([name, field]) => field.write(value[name], format)),
      ...taggedFields.write(undefined, format),
    ],
  };
}

/** A struct behind a byte that says whether it is there. */
export function optional<T>(field: Field<T>): Field<T | undefined> {
  return {
    absent: undefined,
    read: (reader, format) => (reader.int(1) < 0 ? undefined : field.read(reader, format)),
    write: (value, format) => (value ? [Buffer.of(1), ...field.write(value, format)] : int8.write(-1, format)),
  };
}

export function between<T>(first: number, last: number, field: Field<T>): Field<T> {
  const has = ({ version }: Format): boolean => version >= first && version <= last;
  return {
    absent: field.absent,
    read: (reader, format) => (has(format) ? field.read(reader, format) : field.absent),
    write: (value, format) => (has(format) ? field.write(value, format) : []),
  };
}

export const since = <T>(first: number, field: Field<T>): Field<T> => between(first, Infinity, field);
export const until = <T>(last: number, field: Field<T>): Field<T> => between(0, last, field);

/** A topic: its name, and from version `firstWithId` on its id instead. */
export function topicNameOrId(firstWithId: number): Field<string> {
  const fieldOf = ({ version }: Format): Field<string> => (version < firstWithId ? string : uuid);
  return {
    absent: '',
    read: (reader, format) => fieldOf(format).read(reader, format),
    write: (value, format) => fieldOf(format).write(value, format),
  };
}
