import type { Conversation, Direction } from './protocol.ts';

/** Above every broker's default limit for a message. It bounds what an absurd length can make the tap keep. */
export const MAX_FRAME_BYTES = 128 * 1024 * 1024;

/** From this size on, a frame whose length is still unknown is given room to double. */
const LONG_BYTES = 1024 * 1024;

const EMPTY: Buffer = Buffer.alloc(0);

/**
 * Cuts one direction of a connection into frames. Take them one at a time, and let the conversation read each before
 * taking the next: how the next is framed can depend on it.
 */
export class Framer {
  private head = EMPTY;
  /** Free memory that follows `head`. */
  private room = EMPTY;
  private tail: Buffer[] = [];
  private size = 0;
  private wanted = 1;

  constructor(
    private readonly conversation: Conversation,
    private readonly direction: Direction,
  ) {}

  add(chunk: Buffer): void {
    this.tail.push(chunk);
    this.size += chunk.length;
  }

  /** Throws on bytes that are not the protocol. */
  next(): Buffer | undefined {
    // A long frame is joined once, when all of it is here.
    if (this.size < this.wanted) return undefined;
    this.join();
    const length = this.conversation.frameLength(this.direction, this.head);
    if (length !== undefined && !(Number.isInteger(length) && length > 0))
      throw new Error(`a frame of ${length} bytes`);
    this.wanted = length ?? this.size + 1;
    if (this.wanted > MAX_FRAME_BYTES) throw new Error(`a frame of more than ${MAX_FRAME_BYTES} bytes`);
    return this.wanted > this.size ? undefined : this.take(this.wanted);
  }

  /** Everything that is left, whole frame or not. */
  rest(): Buffer {
    this.join();
    return this.take(this.size);
  }

  private join(): void {
    const [first] = this.tail;
    if (!first) return;
    const { head, size } = this;
    if (size - head.length <= this.room.length) {
      for (const chunk of this.tail) this.room = this.room.subarray(chunk.copy(this.room));
      this.head = Buffer.from(head.buffer, head.byteOffset, size);
    } else if (head.length >= LONG_BYTES) {
      const grown = Buffer.concat([head, ...this.tail], size + head.length);
      [this.head, this.room] = [grown.subarray(0, size), grown.subarray(size)];
    } else {
      this.head = first.length === size ? first : Buffer.concat([head, ...this.tail]);
      this.room = EMPTY;
    }
    this.tail = [];
  }

  private take(length: number): Buffer {
    const frame = this.head.subarray(0, length);
    this.head = this.head.subarray(length);
    this.size -= length;
    this.wanted = 1;
    return frame;
  }
}
