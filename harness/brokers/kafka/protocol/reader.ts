/** Walks through bytes. Reading past their end throws. */
export class Reader {
  private at = 0;

  constructor(private readonly buffer: Buffer) {}

  get left(): number {
    return this.buffer.length - this.at;
  }

  bytes(length: number): Buffer {
    return this.buffer.subarray(this.skip(length), this.at);
  }

  int(size: 1 | 2 | 4 | 8): number {
    const start = this.skip(size);
    if (size < 8) return this.buffer.readIntBE(start, size);
    return this.buffer.readInt32BE(start) * 2 ** 32 + this.buffer.readUInt32BE(start + 4);
  }

  unsignedVarint(): number {
    let value = 0;
    for (let weight = 1; weight < 2 ** 70; weight *= 0x80) {
      const byte = this.buffer.readUInt8(this.skip(1));
      value += (byte & 0x7f) * weight;
      if (byte < 0x80) return value;
    }
    throw new RangeError('a varint of more than 10 bytes');
  }

  /** Zigzag-encoded, as inside records. */
  varint(): number {
    const value = this.unsignedVarint();
    return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
  }

  /** Gives the position from which it skipped. */
  skip(length: number): number {
    if (length < 0 || length > this.left)
      throw new RangeError(`a field of ${length} bytes where ${this.left} are left`);
    this.at += length;
    return this.at - length;
  }
}
