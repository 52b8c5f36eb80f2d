import { gunzipSync } from 'node:zlib';
import * as zstd from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import { Reader } from './reader.ts';

/** Of one batch. A few compressed bytes can claim gigabytes. */
export const MAX_PLAIN_BYTES = 128 * 1024 * 1024;

function limited(size: number): number {
  if (size > MAX_PLAIN_BYTES) throw new RangeError(`a batch that unpacks to more than ${MAX_PLAIN_BYTES} bytes`);
  return size;
}

/** Joins the blocks that `unpack` hands over. */
function joined(unpack: (add: (block: Uint8Array) => void) => void): Buffer {
  const blocks: Uint8Array[] = [];
  let size = 0;
  unpack((block) => {
    size = limited(size + block.length);
    blocks.push(block);
  });
  return Buffer.concat(blocks);
}

/** The Java client wraps Snappy blocks in a stream format of its own; librdkafka sends one bare block. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

function unsnappy(packed: Buffer): Buffer {
  if (!packed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(packed, MAX_PLAIN_BYTES);
  const reader = new Reader(packed.subarray(XERIAL_HEADER_BYTES));
  return joined((add) => {
    while (reader.left > 0) add(snappy.uncompress(reader.bytes(reader.int(4)), MAX_PLAIN_BYTES));
  });
}

const LZ4_FLAGS = { contentSize: 0x08, blockChecksums: 0x10 };
const LZ4_STORED = 2 ** 31;

/** The library's own walk through a frame believes any length, and misplaces block checksums. */
function unlz4(packed: Buffer): Buffer {
  const reader = new Reader(packed);
  reader.skip(4); // magic
  const flags = reader.int(1);
  const blockLimit = 2 ** (8 + 2 * ((reader.int(1) >> 4) & 0b111));
  reader.skip(flags & LZ4_FLAGS.contentSize ? 9 : 1); // and the header's checksum
  // Kafka takes only blocks that do not refer to each other.
  return joined((add) => {
    for (let word; (word = reader.bytes(4).readUInt32LE());) {
      const block = reader.bytes(word % LZ4_STORED);
      if (flags & LZ4_FLAGS.blockChecksums) reader.skip(4);
      add(word >= LZ4_STORED ? block : unlz4Block(block, blockLimit));
    }
  });
}

function unlz4Block(block: Buffer, limit: number): Buffer {
  // One byte stands for at most 255.
  const plain = Buffer.alloc(Math.min(limit, 255 * block.length));
  const size = lz4.decompressBlock(block, plain, 0, block.length, 0);
  if (!(size <= plain.length)) throw new RangeError('an LZ4 block that is longer than its frame allows');
  return plain.subarray(0, size);
}

const ZSTD_SINGLE_SEGMENT = 0x20;

/** The library sets aside as much as the frame's header asks for: its window, or else the size of its content. */
function zstdWindow(packed: Buffer): number {
  const descriptor = packed.readUInt8(4);
  if (!(descriptor & ZSTD_SINGLE_SEGMENT)) return 2 ** (10 + (packed.readUInt8(5) >> 3));
  return descriptor >> 6 < 2 ? 0 : packed.readUInt32LE(5);
}

function unzstd(packed: Buffer): Buffer {
  limited(zstdWindow(packed));
  return joined((add) => void new zstd.Decompress(add).push(packed, true));
}

/** By the number in a batch's attributes. */
const CODECS: ((packed: Buffer) => Buffer)[] = [
  (plain) => plain,
  (packed) => gunzipSync(packed, { maxOutputLength: MAX_PLAIN_BYTES }),
  unsnappy,
  unlz4,
  unzstd,
];

export function decompress(codec: number, packed: Buffer): Buffer {
  const plain = CODECS[codec]?.(packed);
  if (!plain) throw new Error(`compression type ${codec}`);
  return plain;
}
