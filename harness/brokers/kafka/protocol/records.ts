// Record batches (format 2, the only one that Kafka 4 takes), as they stand in Produce and Fetch.
import type { FindIds } from '../../../wire/protocol.ts';
import { decompress } from './compression.ts';
import { Reader } from './reader.ts';

export interface KafkaRecord {
  offset: number;
  key: Buffer;
  value: Buffer;
  headerValues: Buffer[];
}

interface Batch {
  lastOffset: number;
  producerId: number;
  transactional: boolean;
  /** It holds the marker that ends a transaction, and nothing for the application. */
  control: boolean;
  records(): Iterable<KafkaRecord>;
}

/** The base offset and the length. */
const PREFIX_BYTES = 12;
const COMPRESSION_BITS = 0b111;
const TRANSACTIONAL_BIT = 0b1_0000;
const CONTROL_BIT = 0b10_0000;

function readRecord(batch: Reader, baseOffset: number): KafkaRecord {
  const reader = new Reader(batch.bytes(batch.varint()));
  const field = (): Buffer => reader.bytes(Math.max(0, reader.varint()));
  reader.skip(1); // attributes
  reader.varint(); // timestamp
  const record: KafkaRecord = { offset: baseOffset + reader.varint(), key: field(), value: field(), headerValues: [] };
  for (let left = reader.varint(); left > 0; left--) {
    field(); // name
    record.headerValues.push(field());
  }
  return record;
}

function readBatch(reader: Reader, baseOffset: number): Batch {
  reader.skip(4); // leader epoch
  const format = reader.int(1);
  if (format !== 2) throw new Error(`record format ${format}`);
  reader.skip(4); // checksum
  const attributes = reader.int(2);
  const lastOffset = baseOffset + reader.int(4);
  reader.skip(16); // timestamps
  const producerId = reader.int(8);
  reader.skip(6); // producer epoch, sequence
  const count = reader.int(4);
  const packed = reader.bytes(reader.left);
  return {
    lastOffset,
    producerId,
    transactional: (attributes & TRANSACTIONAL_BIT) !== 0,
    control: (attributes & CONTROL_BIT) !== 0,
    *records() {
      const plain = new Reader(decompress(attributes & COMPRESSION_BITS, packed));
      for (let left = count; left > 0; left--) yield readRecord(plain, baseOffset);
    },
  };
}

/** A fetch may end in the middle of a batch. Clients leave that one for the next fetch, and so does this. */
function* wholeBatches(bytes: Buffer): Generator<Batch> {
  const reader = new Reader(bytes);
  while (reader.left >= PREFIX_BYTES) {
    const baseOffset = reader.int(8);
    const length = reader.int(4);
    if (length > reader.left) return;
    yield readBatch(new Reader(reader.bytes(length)), baseOffset);
  }
}

export function* producedRecords(bytes: Buffer): Generator<KafkaRecord> {
  for (const batch of wholeBatches(bytes)) yield* batch.records();
}

export interface FetchedPartition {
  records: Buffer;
  /** The broker lists them only for a read_committed fetch. */
  abortedTransactions: { producerId: number; firstOffset: number }[];
}

/**
 * Visits what a client hands to its application of a fetch from `offset`, and gives the offset that it fetches next.
 * One batch is unpacked at a time, since a fetch can hold a thousand times its size.
 */
export function visitFetched(fetched: FetchedPartition, offset: number, visit: (record: KafkaRecord) => void): number {
  let aborted = fetched.abortedTransactions;
  let next = offset;
  for (const batch of wholeBatches(fetched.records)) {
    const holdsBatch = ({ producerId, firstOffset }: (typeof aborted)[number]): boolean =>
      producerId === batch.producerId && firstOffset <= batch.lastOffset;
    if (batch.control) aborted = aborted.filter((transaction) => !holdsBatch(transaction));
    else if (!(batch.transactional && aborted.some(holdsBatch))) {
      for (const record of batch.records()) if (record.offset >= offset) visit(record);
    }
    next = Math.max(next, batch.lastOffset + 1);
  }
  return next;
}

/** The messages that a record carries: those in its value, or else in a header, or else in its key. */
export function idsIn(record: KafkaRecord, findIds: FindIds): string[] {
  for (const part of [record.value, ...record.headerValues, record.key]) {
    const ids = findIds(part);
    if (ids.length > 0) return ids;
  }
  return [];
}
