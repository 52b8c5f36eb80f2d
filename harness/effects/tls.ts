/** The first byte that a client sends when it opens with TLS. */
export const TLS_HANDSHAKE = 0x16;
