// One direction of HTTP/1.1. A frame is a message's head, a body of known length, or one chunk.

export interface Head {
  startLine: string;
  /** By name in lower case. */
  headers: Map<string, string>;
}

/** What a frame brought. `done`: it is the last of its message. */
export interface Part {
  head?: Head;
  data?: Buffer;
  done: boolean;
}

const MAX_HEAD_BYTES = 64 * 1024;

/** The length up to and including the first `mark`. */
function through(mark: string, bytes: Buffer): number | undefined {
  const at = bytes.subarray(0, MAX_HEAD_BYTES).indexOf(mark);
  if (at >= 0) return at + mark.length;
  if (bytes.length >= MAX_HEAD_BYTES) throw new Error('this is no HTTP: a head or a line has no end');
  return undefined;
}

function chunkLength(bytes: Buffer): number | undefined {
  const sizeLine = through('\r\n', bytes);
  if (sizeLine === undefined) return undefined;
  const size = parseInt(bytes.toString('latin1', 0, sizeLine), 16);
  if (!(size >= 0)) throw new Error('this is no HTTP: a chunk has no size');
  // The last chunk is followed by trailers, if any, and an empty line.
  return size === 0 ? through('\r\n\r\n', bytes) : sizeLine + size + 2;
}

function readHead(frame: Buffer): Head {
  const [startLine = '', ...lines] = frame.toString('latin1').trim().split('\r\n');
  const headers = new Map<string, string>();
  for (const line of lines) {
    const colon = line.indexOf(':');
    headers.set(line.slice(0, colon).toLowerCase(), line.slice(colon + 1).trim());
  }
  return { startLine, headers };
}

export class Messages {
  /** What the next frame is. A number is the length of a body. */
  private next: 'head' | 'chunk' | 'until-close' | number = 'head';

  /** `unmarked`: what follows a head that gives no length. `bodiless`: heads that no body follows, whatever they say. */
  constructor(
    private readonly unmarked: 'head' | 'until-close',
    private readonly bodiless: (head: Head) => boolean = () => false,
  ) {}

  frameLength(bytes: Buffer): number | undefined {
    if (this.next === 'head') return through('\r\n\r\n', bytes);
    if (this.next === 'chunk') return chunkLength(bytes);
    return this.next === 'until-close' ? bytes.length : this.next;
  }

  read(frame: Buffer): Part {
    if (this.next === 'until-close') return { data: frame, done: false };
    if (this.next === 'head') {
      const head = readHead(frame);
      this.next = this.after(head);
      return { head, done: this.next === 'head' };
    }
    const chunked = this.next === 'chunk';
    if (chunked && parseInt(frame.toString('latin1', 0, 20), 16) > 0) {
      return { data: frame.subarray(frame.indexOf('\r\n') + 2, -2), done: false };
    }
    this.next = 'head';
    return { data: chunked ? undefined : frame, done: true };
  }

  private after(head: Head): typeof this.next {
    if (this.bodiless(head)) return 'head';
    if (/chunked/i.test(head.headers.get('transfer-encoding') ?? '')) return 'chunk';
    const length = head.headers.get('content-length');
    if (length === undefined) return this.unmarked;
    if (!/^\d+$/.test(length)) throw new Error('this is no HTTP: Content-Length is not a number');
    return Number(length) || 'head';
  }
}
