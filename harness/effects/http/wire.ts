// Follows one HTTP/1.1 connection. A step is a request, on its last frame.
import type { Conversation, Direction, FindIds, Refusal, Sighting, Step } from '../../wire/protocol.ts';
import { TLS_HANDSHAKE } from '../../wire/tls.ts';
import { Messages, type Head } from './framing.ts';
import { changes, idsOfRequest, MAX_BODY_BYTES, pathOf } from './request.ts';

const REFUSAL = Buffer.from(
  'HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/json\r\ncontent-length: 12\r\nconnection: close\r\n\r\n' +
    '{"ok":false}',
);

const statusOf = (head: Head): number => Number(head.startLine.split(' ')[1]);

/** Besides ids, a segment with digits is likely a value too, unless it is a name such as v1 or oauth2. */
function labelOf(method: string, target: string, ids: string[]): string {
  const segments = pathOf(target)
    .split('/')
    .map((segment) => ids.reduce((text, id) => text.replaceAll(id, '{id}'), segment))
    .map((segment) => (/\d/.test(segment) && !/^[a-z]+\d(\.\d)?$/i.test(segment) ? '*' : segment));
  return `${method} ${segments.join('/')}`;
}

export class HttpConversation implements Conversation {
  private readonly requests = new Messages('head');
  private readonly responses = new Messages('until-close', (head) => {
    const status = statusOf(head);
    return status < 200 || status === 204 || status === 304 || this.waiting[0]?.method === 'HEAD';
  });
  private readonly waiting: { method: string; step: Step }[] = [];
  private request: { head: Head; body: Buffer[]; size: number } | undefined;
  private unreadable = false;

  constructor(private readonly findIds: FindIds) {}

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    if (this.unreadable) throw new Error('the connection does not speak HTTP/1.1');
    if (direction === 'down') return this.responses.frameLength(bytes);
    return this.opensTls(bytes) ? 1 : this.requests.frameLength(bytes);
  }

  read(direction: Direction, frame: Buffer): Sighting[] {
    return direction === 'up' ? this.fromClient(frame) : this.fromServer(frame);
  }

  /** The service has the start of the request, and drops it only with the connection. */
  refuse(): Refusal {
    return { down: REFUSAL, close: true };
  }

  private opensTls(bytes: Buffer): boolean {
    return this.request === undefined && bytes[0] === TLS_HANDSHAKE;
  }

  private fromClient(frame: Buffer): Sighting[] {
    if (this.opensTls(frame)) return this.giveUp('insists on TLS, which hides its steps. Let it use the http:// URL');
    const { head, data, done } = this.requests.read(frame);
    if (head?.startLine === 'PRI * HTTP/2.0') return this.giveUp('insists on HTTP/2. Let it use HTTP/1.1');
    if (head) this.request = { head, body: [], size: 0 };

    const request = this.request!;
    request.size += data?.length ?? 0;
    if (data && request.size <= MAX_BODY_BYTES) request.body.push(data);
    if (!done) return [];

    this.request = undefined;
    const [method = '', target = ''] = request.head.startLine.split(' ');
    const encoding = request.head.headers.get('content-encoding');
    const ids = idsOfRequest(this.findIds, target, Buffer.concat(request.body), encoding);
    const step: Step = { kind: 'http.request', label: labelOf(method, target, ids), ids, answered: true };
    if (changes(method)) step.commits = true;
    this.waiting.push({ method, step });
    return [{ saw: 'step', step }];
  }

  private fromServer(frame: Buffer): Sighting[] {
    const { head } = this.responses.read(frame);
    if (head === undefined || statusOf(head) < 200) return [];
    const step = this.waiting.shift()?.step;
    if (step === undefined) return [];
    // "Not found" is an answer to a look-up, not a failure of it.
    const failed = statusOf(head) >= 400 && (step.commits === true || statusOf(head) !== 404);
    return [{ saw: 'reply', step, ...(failed && { error: head.startLine.replace(/^\S+ /, '') }) }];
  }

  private giveUp(reason: string): Sighting[] {
    this.unreadable = true;
    return [{ saw: 'unsupported', reason: `its HTTP client ${reason}` }];
  }
}
