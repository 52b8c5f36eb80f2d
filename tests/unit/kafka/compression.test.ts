// Real clients' batches are in the recordings that wire.test.ts follows.
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { decompress, MAX_PLAIN_BYTES } from '../../../harness/brokers/kafka/protocol/compression.ts';

const [GZIP, SNAPPY, LZ4, ZSTD] = [1, 2, 3, 4];
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const MEGABYTE = 1024 * 1024;

test('an LZ4 frame may have block checksums and a content size', () => {
  // By `lz4 -BX --content-size`.
  expect(
    decompress(
      LZ4,
      hex('04224d187c408c00000000000000ad110000007f69642d3030312007006d502d303031204b1a84ac00000000d78a98d7'),
    ).toString(),
  ).toBe('id-001 '.repeat(20));
});

test.each([
  ['gzip', GZIP, Buffer.concat(Array(MAX_PLAIN_BYTES / MEGABYTE + 1).fill(gzipSync(Buffer.alloc(MEGABYTE))))],
  ['a Snappy length', SNAPPY, hex('ffffffff03 00')],
  ['an LZ4 block length', LZ4, hex('04224d18 6040 82 ffffff7f 00')],
  ['an LZ4 match', LZ4, hex(`04224d18 6040 82 31010000 1f000100 ${'ff'.repeat(300)} 00 00000000`)],
  ['a Zstandard window', ZSTD, hex('28b52ffd 00a0 0b0000 00')],
  ['Zstandard runs', ZSTD, hex(`28b52ffd 0038 ${'020010 00'.repeat(1025)} 0b0000 00`)],
])('a few bytes cannot claim gigabytes: %s', (_name, codec, packed) => {
  expect(() => decompress(codec, packed)).toThrow(/larger than|too big|are left|longer than|more than/);
});
