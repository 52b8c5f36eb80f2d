// The HTTP service that stands for whatever a consumer calls: a payment provider, a mailer, a webhook.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { FindIds } from '../../wire/protocol.ts';
import type { Dependency, Landed } from '../dependency.ts';
import { listen } from '../listener.ts';
import type { HttpSettings } from '../settings.ts';
import { Ledger, type Reply, type SeqOf } from './ledger.ts';
import { idsOfRequest, MAX_BODY_BYTES, pathOf } from './request.ts';
import { HttpConversation } from './wire.ts';

export interface HttpService extends Dependency {
  /** For one of the effects that it was started with, in the order in which the requests were applied. */
  read(settings: HttpSettings): Landed[];
}

function send(response: ServerResponse, { status, headers = {}, body }: Reply): void {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  response.statusCode = status;
  response.setHeader('content-type', /^\s*[[{]/.test(text) ? 'application/json' : 'text/plain; charset=utf-8');
  // Also for HEAD, or a client cannot keep its connection.
  if (status !== 204) response.setHeader('content-length', Buffer.byteLength(text));
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  response.end(text);
}

/** `seqOf` is asked only for replies that name their `messages`. */
export async function startHttp(
  effects: HttpSettings[],
  findIds: FindIds,
  harnessHost: string,
  seqOf: SeqOf,
): Promise<HttpService> {
  const ledger = new Ledger(effects, seqOf);

  function serve(request: IncomingMessage, response: ServerResponse): void {
    const { method = '', url = '', headers } = request;
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) chunks.push(chunk);
    });
    // Only a whole request is applied, and then whether or not its client is still there.
    request.on('end', () => {
      if (size > MAX_BODY_BYTES) return send(response, { status: 413, body: { ok: false } });
      const ids = idsOfRequest(findIds, url, Buffer.concat(chunks), headers['content-encoding']);
      send(response, ledger.answer({ method, path: pathOf(url), headers, ids }));
    });
  }

  // No time limits: a request may be held for as long as a fault lasts, and closing an idle connection is a fault too.
  const server = createServer({ requestTimeout: 0, headersTimeout: 0, keepAliveTimeout: 0, noDelay: true }, serve);
  return {
    ...(await listen(server, harnessHost, 'the HTTP service')),
    url: (tap) => `http://${tap.host}:${tap.port}`,
    converse: () => new HttpConversation(findIds),
    read: (settings) => ledger.landed(settings),
  };
}
