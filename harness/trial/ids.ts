import { randomInt, randomUUID } from 'node:crypto';
import type { FindIds } from '../wire/protocol.ts';

export interface Ids {
  of(seq: number): string;
  find: FindIds;
}

/** Lower-case letters and digits suit every broker's names. Never from the seed: a repeated run must not reuse them. */
export const randomName = (length: number): string => Array.from({ length }, () => randomInt(36).toString(36)).join('');

function prefixed(prefix: string, digits: number): Ids {
  const needle = Buffer.from(prefix);
  const width = prefix.length + digits;
  const whole = new RegExp(`^${prefix}\\d{${digits}}$`);
  return {
    of: (seq) => prefix + String(seq).padStart(digits, '0'),
    find(given) {
      if (typeof given === 'string' && !given.includes(prefix)) return [];
      // An id that is sliced from a string would keep all of that string alive.
      const bytes = typeof given === 'string' ? Buffer.from(given) : given;
      const found: string[] = [];
      for (let at = bytes.indexOf(needle); at !== -1; at = bytes.indexOf(needle, at + prefix.length)) {
        const id = bytes.toString('latin1', at, at + width);
        if (whole.test(id)) found.push(id);
      }
      return found.length > 1 ? [...new Set(found)] : found;
    },
  };
}

// Ten digits that fit a 32-bit column, and stay below any Unix time that a statement might also carry.
const INTEGERS = { from: 1_000_000_000, to: 1_600_000_000 };
const ROOM_FOR_PROBES = 1000;
let nextInteger = randomInt(INTEGERS.from, INTEGERS.to);

function integers(count: number): Ids {
  const size = count + ROOM_FOR_PROBES;
  const base = nextInteger + size > INTEGERS.to ? INTEGERS.from : nextInteger;
  nextInteger = base + size;
  return {
    of: (seq) => String(base + seq),
    find(bytes) {
      const numbers = (typeof bytes === 'string' ? bytes : bytes.toString('latin1')).match(/(?<!\d)1\d{9}(?!\d)/g);
      return [...new Set(numbers)].filter((id) => Number(id) > base && Number(id) < base + size);
    },
  };
}

/** One trial's message ids. They have a fixed width and a part in common, so that a byte search finds them. */
export function makeIds(form: 'token' | 'uuid' | 'integer', count: number): Ids {
  if (form === 'integer') return integers(count);
  return form === 'uuid' ? prefixed(randomUUID().slice(0, 24), 12) : prefixed(`m${randomName(8)}`, 7);
}
