// What the service and the tap both read from a request.
import { brotliDecompressSync, unzipSync } from 'node:zlib';
import type { FindIds } from '../../wire/protocol.ts';

export const MAX_BODY_BYTES = 64 * 1024 * 1024;

/** GET and HEAD never count as an effect. */
export const changes = (method: string): boolean => method !== 'GET' && method !== 'HEAD';

const ESCAPE = /%([\da-f]{2})|\\u([\da-f]{4})|\\[nrt]/gi;

/** Undoes the escapes of URLs, forms and JSON strings, which can hide an id or run into its first character. */
function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, byte?: string, unit?: string) =>
    String.fromCharCode(parseInt(byte ?? unit ?? '20', 16)),
  );
}

function inflated(body: Buffer, encoding: string | undefined): Buffer {
  if (encoding === undefined) return body;
  try {
    return (/br/i.test(encoding) ? brotliDecompressSync : unzipSync)(body, { maxOutputLength: MAX_BODY_BYTES });
  } catch {
    return body;
  }
}

export function idsOfRequest(findIds: FindIds, target: string, body: Buffer, encoding: string | undefined): string[] {
  const text = `${target} ${inflated(body, encoding).toString('latin1')}`;
  const plain = unescaped(text);
  return [...new Set([...findIds(plain), ...(plain === text ? [] : findIds(text))])];
}

/** Without the query, and without the origin that a client names when it takes the service for a proxy. */
export function pathOf(target: string): string {
  return unescaped(target.replace(/^https?:\/\/[^/]*|\?.*/gi, '')) || '/';
}

/** In `pattern`, `*` and `{id}` stand for any text. A slash at the end makes no difference. */
export function pathPattern(pattern = '*'): RegExp {
  const parts = unescaped(pattern)
    .replace(/\/$/, '')
    .split(/\*|\{id\}/);
  const source = parts.map((part) => part.replace(/[^\w/]/g, '\\$&')).join('.*');
  return new RegExp(`^${source}/?$`, 's');
}
