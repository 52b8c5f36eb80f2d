/** The first byte that a client sends when it opens with TLS. */
export const TLS_HANDSHAKE = 0x16;

/** The length of the TLS record at the start of `bytes`, once its header is there. */
export const tlsRecordLength = (bytes: Buffer): number | undefined =>
  bytes.length < 5 ? undefined : 5 + bytes.readUInt16BE(3);
