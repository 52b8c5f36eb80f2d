import { gunzipSync } from 'node:zlib';
import * as zstd from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';
import { Reader } from './reader.ts';

/** The Java client wraps Snappy blocks in a stream format of its own; librdkafka sends one bare block. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

function unsnappy(packed: Buffer): Buffer {
  if (!packed.subarray(0, XERIAL_MAGIC.length).equals(XERIAL_MAGIC)) return snappy.uncompress(packed);
  const reader = new Reader(packed.subarray(XERIAL_HEADER_BYTES));
  const blocks = [];
  while (reader.left > 0) blocks.push(snappy.uncompress(reader.bytes(reader.int(4))));
  return Buffer.concat(blocks);
}

/** By the number in a batch's attributes. */
const CODECS: ((packed: Buffer) => Uint8Array)[] = [
  (plain) => plain,
  (packed) => gunzipSync(packed),
  unsnappy,
  (packed) => lz4.decompress(packed),
  (packed) => zstd.decompress(packed),
];

export function decompress(codec: number, packed: Buffer): Buffer {
  const plain = CODECS[codec]?.(packed);
  if (!plain) throw new Error(`compression type ${codec}`);
  return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
}
