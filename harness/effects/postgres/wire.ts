// Follows one PostgreSQL connection. A step is a simple Query, the Execute of a portal, or the end of a COPY's rows.
import type { Conversation, Direction, FindIds, Refusal, Sighting, Step } from '../../wire/protocol.ts';
import { copyFail, execute, Fields, query, readBind } from './messages.ts';
import { Replies, type Request } from './replies.ts';
import { readSql, type Sql } from './sql.ts';
import { Startup } from './startup.ts';

interface Statement {
  sql: Sql;
  ids: string[];
}

interface Copy {
  sql: Sql;
  request: Request;
  ids: Set<string>;
  /** The end of the rows so far, since a client may cut them anywhere. */
  tail: Buffer;
}

/** A statement or cursor that was made with SQL, not with the protocol's own messages. */
const UNKNOWN: Statement = { sql: { label: 'EXECUTE', actions: ['other'] }, ids: [] };
const MAX_FRAME = 2 ** 30;
const MAX_PORTALS = 256;
const LONGEST_ID = 36;
const IDLE = 'I'.charCodeAt(0);

export class PostgresConversation implements Conversation {
  private readonly startup = new Startup();
  private readonly replies = new Replies();
  private readonly prepared = new Map<string, Statement>();
  private readonly portals = new Map<string, Statement>();
  /** As it will be once the server has run all that was sent. */
  private transaction: object | undefined;
  private lastStepEndsTransaction = false;
  private copy: Copy | undefined;

  constructor(private readonly findIds: FindIds) {}

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    if (bytes.length === 0) return undefined;
    if (this.startup.owns(direction, bytes)) return this.startup.frameLength(direction, bytes);
    if (bytes.length < 5) return undefined;
    const length = bytes.readInt32BE(1);
    if (length < 4 || length > MAX_FRAME) throw new Error('this is no PostgreSQL message');
    return 1 + length;
  }

  read(direction: Direction, frame: Buffer): Sighting[] {
    if (this.startup.owns(direction, frame)) {
      const sightings = this.startup.read(direction, frame);
      if (direction === 'up' && this.startup.done) this.expectReady();
      return sightings;
    }
    const type = String.fromCharCode(frame[0]!);
    return direction === 'up' ? this.fromClient(type, frame) : this.fromServer(type, frame);
  }

  /** Has the server itself fail, so that its transaction is in the state that the client takes it to be in. */
  refuse(step: Step): Refusal {
    // A real BEGIN fails only with its connection. Clients count on that: asyncpg never recovers from another error.
    if (step.facts?.begins) return { close: true };
    if (this.copy?.request.step === step) {
      this.copy.request.refused = true;
      return { up: copyFail('refused by ackproof') };
    }
    const request = this.replies.retract();
    if (request === undefined) return { close: true };
    const frames = [request.awaitsReady ? query('refused by ackproof') : execute('refused by ackproof')];
    if (this.lastStepEndsTransaction) {
      frames.unshift(query('rollback'));
      this.replies.expect({ statements: 1, awaitsReady: true, hidden: true });
    }
    this.replies.expect({ ...request, refused: true });
    return { up: Buffer.concat(frames) };
  }

  amend(frame: Buffer): Buffer {
    return this.replies.replacement ?? frame;
  }

  closed(): Sighting[] {
    return this.startup.closed();
  }

  private fromClient(type: string, frame: Buffer): Sighting[] {
    const fields = new Fields(frame);
    switch (type) {
      case 'Q':
        return this.run(this.statement(fields.string()), true);
      case 'E':
        return this.run(this.portals.get(fields.string()) ?? UNKNOWN, false);
      case 'P':
        this.prepared.set(fields.string(), this.statement(fields.string()));
        break;
      case 'B':
        this.bind(frame);
        break;
      case 'C': {
        const target = fields.string();
        (target.startsWith('S') ? this.prepared : this.portals).delete(target.slice(1));
        break;
      }
      case 'd':
        if (this.copy) this.copied(this.copy, frame.subarray(5));
        break;
      case 'c':
        return this.copy ? this.copyDone(this.copy) : [];
      case 'S': // Sync
      case 'F': // FunctionCall
        this.expectReady();
    }
    return [];
  }

  private fromServer(type: string, frame: Buffer): Sighting[] {
    const sightings = this.replies.read(type, frame);
    // ReadyForQuery knows better, unless the client has sent more since.
    if (type === 'Z' && this.replies.idle) {
      this.transaction = frame[5] === IDLE ? undefined : (this.transaction ?? {});
    }
    return sightings;
  }

  private expectReady(): void {
    this.replies.expect({ statements: 0, awaitsReady: true });
  }

  private statement(text: string): Statement {
    return { sql: readSql(text), ids: this.findIds(text) };
  }

  private bind(frame: Buffer): void {
    const { portal, statement: name, values } = readBind(frame);
    const statement = this.prepared.get(name) ?? UNKNOWN;
    const ids = new Set([...statement.ids, ...values.flatMap((value) => this.findIds(value))]);
    this.portals.set(portal, { sql: statement.sql, ids: [...ids] });
    // Portals end with their transaction, unannounced, and some clients give each a new name.
    if (this.portals.size > MAX_PORTALS) this.portals.delete([...this.portals.keys()].find((key) => key !== '')!);
  }

  private run(statement: Statement, awaitsReady: boolean): Sighting[] {
    const { sql, ids } = statement;
    const { actions, deallocates, copiesIn } = sql;
    // Before version 17 libpq has no other way to close one, and PDO gives each statement a new name.
    if (deallocates) this.prepared.delete(deallocates);
    const step = actions.length > 0 && !copiesIn ? this.stepOf(statement) : undefined;
    const request = { step, statements: Math.max(1, actions.length), awaitsReady };
    this.copy = copiesIn ? { sql, request, ids: new Set(ids), tail: Buffer.alloc(0) } : undefined;
    this.replies.expect(request);
    return step ? [{ saw: 'step', step }] : [];
  }

  private copied(copy: Copy, rows: Buffer): void {
    const bytes = Buffer.concat([copy.tail, rows]);
    for (const id of this.findIds(bytes)) copy.ids.add(id);
    copy.tail = bytes.subarray(-LONGEST_ID);
  }

  private copyDone({ sql, request, ids }: Copy): Sighting[] {
    // The server has failed it already, and ignores the rest.
    if (!this.replies.awaits(request)) return [];
    request.step = this.stepOf({ sql, ids: [...ids] });
    return [{ saw: 'step', step: request.step }];
  }

  private stepOf({ sql: { label, actions }, ids }: Statement): Step {
    const before = this.transaction;
    let transaction = before;
    let uncommitted = false;
    for (const action of actions) {
      if (action === 'write') uncommitted = true;
      if (action === 'begin') this.transaction ??= {};
      transaction ??= this.transaction;
      if (action === 'commit' || action === 'rollback') [this.transaction, uncommitted] = [undefined, false];
    }
    this.lastStepEndsTransaction = before !== undefined && this.transaction !== before;

    const step: Step = { kind: 'db.statement', label, ids, answered: true };
    if (transaction) step.transaction = transaction;
    if (actions.includes('commit') || (uncommitted && this.transaction === undefined)) step.commits = true;
    if (actions.includes('write')) step.facts = { write: true };
    else if (actions[0] === 'begin' && actions.length === 1) step.facts = { begins: true };
    return step;
  }
}
