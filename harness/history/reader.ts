import { createReadStream } from 'node:fs';
import { InputError } from '../input-error.ts';
import { HISTORY_VERSION, type Header, type HistoryEvent } from './events.ts';

const LONGEST_LINE = 64 * 1024 * 1024;
const NEWLINE = 10;

type Fields = Record<string, unknown>;

/** Whole lines of a history, from their first byte to their last. */
export interface Stretch {
  start: number;
  end: number;
}

export interface ReadOptions {
  /** Told of each stretch after its events. */
  onStretch?: (stretch: Stretch) => void;
  /** Reads just these, which an earlier reading told of. The first has the header. */
  only?: Stretch[];
}

/** Streams a history. A last line that was cut off is left out; the checker then misses the `end` event. */
export async function readHistory(
  path: string,
  onHeader: (header: Header) => void,
  onEvent: (event: HistoryEvent) => void,
  { onStretch, only }: ReadOptions = {},
): Promise<void> {
  let lineNumber = 0;
  const take = (line: string): void => {
    const value = parse(line);
    if (++lineNumber === 1) onHeader(asHeader(value, path));
    else if (isEvent(value)) onEvent(value);
    else if (line.trim() !== '')
      throw new InputError(`${path}:${lineNumber}: the history is damaged: this is no event`);
  };

  let start = 0;
  let unended: Buffer[] = [];
  let unendedBytes = 0;
  for await (const chunk of chunksOf(path, only)) {
    const cut = chunk.lastIndexOf(NEWLINE);
    if (cut === -1) {
      unended.push(chunk);
      unendedBytes += chunk.length;
      if (unendedBytes > LONGEST_LINE)
        throw new InputError(`${path}:${lineNumber + 1}: too long for a line of a history`);
      continue;
    }
    const lines = chunk.toString('utf8', 0, cut).split('\n');
    // A character may lie across two chunks.
    lines[0] = Buffer.concat([...unended, chunk.subarray(0, chunk.indexOf(NEWLINE))]).toString();
    for (const line of lines) take(line);
    const end = start + unendedBytes + cut;
    onStretch?.({ start, end });
    start = end + 1;
    unended = [chunk.subarray(cut + 1)];
    unendedBytes = chunk.length - cut - 1;
  }
  const last = Buffer.concat(unended);
  if (lineNumber > 0 && parse(last.toString()) === undefined) return;
  take(last.toString());
  onStretch?.({ start, end: start + last.length });
}

async function* chunksOf(path: string, stretches: Partial<Stretch>[] = [{}]): AsyncGenerator<Buffer> {
  try {
    for (const stretch of stretches) yield* createReadStream(path, stretch) as AsyncIterable<Buffer>;
  } catch (cause) {
    throw new InputError(`Cannot read the history ${path}: ${(cause as Error).message}`, { cause });
  }
}

function parse(line: string): Fields | undefined {
  try {
    return (JSON.parse(line) as Fields | null) ?? undefined;
  } catch {
    return undefined;
  }
}

function asHeader(value: Fields | undefined, path: string): Header {
  if (value?.type !== 'header' || typeof value.version !== 'number') {
    throw new InputError(`${path} is not an ackproof history: its first line is no header`);
  }
  if (value.version > HISTORY_VERSION) {
    throw new InputError(
      `${path} has history version ${value.version}, and this ackproof reads up to ${HISTORY_VERSION}: update ackproof`,
    );
  }
  const isListOf = (list: unknown, key: string): boolean =>
    Array.isArray(list) && list.every((item: Fields | null) => item?.[key] !== undefined);
  const whole =
    isListOf(value.faults, 'do') &&
    isListOf(value.effects, 'times') &&
    isListOf(value.observations, 'where') &&
    typeof value.maxDeliveries === 'number';
  if (!whole) throw new InputError(`${path}:1: the history is damaged: its header is not whole`);
  return value as unknown as Header;
}

/** Checks what a verdict rests on. By hand, as a schema would cost more than the parsing. */
function isEvent(value: Fields | undefined): value is Fields & HistoryEvent {
  if (typeof value?.t !== 'number') return false;
  switch (value.type) {
    case 'step':
      return Array.isArray(value.ids) && typeof value.label === 'string';
    case 'effect':
      return typeof value.id === 'string' && typeof value.count === 'number';
    case 'message':
    case 'published':
    case 'owed':
    case 'dead-letter':
      return typeof value.id === 'string';
    default:
      return typeof value.type === 'string';
  }
}
