// Pairs what a PostgreSQL server sends with what it was asked, which it answers strictly in order.
import type { Sighting, Step } from '../../wire/protocol.ts';
import { error, Fields, readError } from './messages.ts';

export interface Request {
  /** Absent for a Sync, a ping and the like, and once it has had its reply. */
  step?: Step;
  /** How many of its statements have yet to complete. */
  statements: number;
  /** A Query or a Sync ends with ReadyForQuery; an Execute does not. */
  awaitsReady: boolean;
  /** Something that fails was sent in its place. */
  refused?: boolean;
  /** The tap's own ROLLBACK, of which the client must see nothing. */
  hidden?: boolean;
}

const NOTHING = Buffer.alloc(0);
const REFUSAL = ['40001', 'could not serialize access (refused by ackproof)'] as const;

export class Replies {
  /** What the client gets in place of the frame that was read last, where that differs. */
  replacement: Buffer | undefined;
  private readonly waiting: Request[] = [];
  /** Writes that have run, and that the next Sync will commit or roll back. */
  private readonly uncommitted: Request[] = [];
  /** The error since the last ReadyForQuery, after which the server skips all until a Sync. */
  private failure: string | undefined;

  get idle(): boolean {
    return this.waiting.length === 0;
  }

  expect(request: Request): void {
    this.waiting.push(request);
  }

  awaits(request: Request): boolean {
    return this.waiting.includes(request);
  }

  /** Takes back the request that was made last. */
  retract(): Request | undefined {
    return this.waiting.pop();
  }

  read(type: string, frame: Buffer): Sighting[] {
    this.replacement = undefined;
    const request = this.waiting[0];
    if (type === 'E') return this.failed(request, frame);
    if (type === 'Z') return this.ready();
    if (request === undefined) return [];
    // CommandComplete, EmptyQueryResponse and PortalSuspended.
    if (type === 'C' || type === 'I' || type === 's') return this.completed(request, type, frame);
    // While it takes COPY data the server ignores a Sync, which clients send right after any Execute.
    if (type === 'G' && !request.awaitsReady && this.waiting[1]?.statements === 0) this.waiting.splice(1, 1);
    return [];
  }

  private completed(request: Request, type: string, frame: Buffer): Sighting[] {
    if (request.hidden) this.replacement = NOTHING;
    if (!request.awaitsReady) this.waiting.shift();
    if (--request.statements > 0 && request.awaitsReady) return [];
    // With its Sync next, the server goes on to commit whatever becomes of this reply.
    const commitsAtSync = !request.awaitsReady && request.step?.commits && !request.step.transaction;
    if (commitsAtSync && this.waiting[0]?.statements !== 0) {
      this.uncommitted.push(request);
      return [];
    }
    const undone = request.step?.commits && type === 'C' && new Fields(frame).string() === 'ROLLBACK';
    return answer(request, undone ? '25P02 the transaction had failed, so COMMIT rolled it back' : undefined);
  }

  private failed(request: Request | undefined, frame: Buffer): Sighting[] {
    if (request?.refused) this.replacement = error(...REFUSAL);
    this.failure = readError(this.replacement ?? frame);
    return request ? answer(request, this.failure) : [];
  }

  private ready(): Sighting[] {
    const { failure } = this;
    this.failure = undefined;
    // A ROLLBACK cannot fail, so after a failure ours was among what the server skipped.
    const last = this.waiting.findIndex((request) => request.awaitsReady && !(request.hidden && failure));
    const ended = this.waiting.splice(0, last + 1);
    if (ended.at(-1)?.hidden) this.replacement = NOTHING;
    return [...this.uncommitted.splice(0), ...ended].flatMap((request) => answer(request, failure));
  }
}

function answer(request: Request, error: string | undefined): Sighting[] {
  const { step } = request;
  request.step = undefined;
  return step ? [{ saw: 'reply', step, ...(error !== undefined && { error }) }] : [];
}
