import type { Conversation, Direction, Sighting } from '../../wire/protocol.ts';
import { TLS_HANDSHAKE, tlsRecordLength } from '../../wire/tls.ts';
import { isConsumer } from '../broker.ts';
import { Command, type Meaning } from './command.ts';
import type { Ledger } from './ledger.ts';
import { listCommands } from './list-commands.ts';
import { items, Measurer, parseCommand, parseValue, textOf, type Value } from './resp.ts';
import { streamCommands } from './stream-commands.ts';

const RESP3_PUSH = '>'.charCodeAt(0);
const MEANINGS = new Map(Object.entries({ ...streamCommands, ...listCommands }));
/** These are answered by pushes, of which there may be any number. */
const SUBSCRIPTION = /^[PS]?(UN)?SUBSCRIBE$/i;
const PUBLISHED = /^[ps]?message$/;
const WANTS_TLS = 'The Redis client asks for TLS, which hides its steps. Use redis:// for this run';
const NO_REPLIES = 'The Redis client turns replies off (CLIENT REPLY), so they cannot be matched to its commands';

interface Awaited {
  /** For EXEC, one for each command of the transaction. */
  meanings: Meaning[];
  exec?: true;
}

/** Follows one connection. Replies come in the order of their commands. */
export class RedisConversation implements Conversation {
  private readonly measurers = { up: new Measurer(), down: new Measurer() };
  private readonly awaited: Awaited[] = [];
  /** Between MULTI and EXEC: nothing has happened yet. */
  private queued: Meaning[] | undefined;
  private subscriber = false;
  private lastRead: Awaited | undefined;

  constructor(
    private readonly by: string,
    private readonly ledger: Ledger,
  ) {}

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    if (direction === 'down') return this.measurers.down.valueLength(bytes);
    if (bytes[0] === TLS_HANDSHAKE) return tlsRecordLength(bytes);
    return this.measurers.up.commandLength(bytes);
  }

  read(direction: Direction, frame: Buffer): readonly Sighting[] {
    if (direction === 'down') return this.replied(frame);
    if (frame[0] === TLS_HANDSHAKE) return [{ saw: 'unsupported', reason: WANTS_TLS }];
    this.lastRead = undefined;
    return this.sent(new Command(parseCommand(frame), this.by, this.ledger));
  }

  passedUp(): void {
    const awaited = this.lastRead;
    if (awaited?.meanings.some(({ step }) => step)) this.ledger.unanswered.add(awaited);
  }

  silenced(): void {
    this.ledger.halfOpen ||= isConsumer(this.by);
  }

  closed(): void {
    for (const awaited of this.awaited.splice(0)) this.ledger.unanswered.delete(awaited);
  }

  private sent(command: Command): Sighting[] {
    const { verb } = command;
    if (verb === '') return [];
    if (SUBSCRIPTION.test(verb)) {
      this.subscriber = true;
      return [];
    }
    if (verb === 'CLIENT' && /^reply (off|skip)$/i.test(command.words(0).join(' ')))
      return [{ saw: 'unsupported', reason: NO_REPLIES }];

    const { queued } = this;
    if (verb === 'EXEC' || verb === 'DISCARD' || verb === 'RESET') this.queued = undefined;
    if (verb === 'EXEC') return this.expect({ meanings: queued ?? [], exec: true });
    if (verb === 'MULTI') this.queued ??= [];
    const meaning = MEANINGS.get(verb)?.(command) ?? {};
    // WATCH and a second MULTI are refused there, and have no place in EXEC's reply.
    if (queued && verb !== 'MULTI' && verb !== 'WATCH') queued.push(meaning);
    return this.expect({ meanings: queued ? [] : [meaning] });
  }

  private expect(awaited: Awaited): Sighting[] {
    this.awaited.push(awaited);
    this.lastRead = awaited;
    return awaited.meanings.flatMap(({ step, subscribes }): Sighting[] => {
      if (subscribes) return [{ saw: 'subscribed' }];
      return step ? [{ saw: 'step', step }] : [];
    });
  }

  private replied(frame: Buffer): Sighting[] {
    if (frame[0] === RESP3_PUSH) return [];
    const reply = parseValue(frame);
    if (this.subscriber && isResp2Push(reply)) return [];
    const awaited = this.awaited.shift();
    if (!awaited) return [];
    this.ledger.unanswered.delete(awaited);
    if (!awaited.exec) return awaited.meanings.flatMap((meaning) => outcome(meaning, reply));
    const results = reply ?? new Error('a watched key has changed');
    return awaited.meanings.flatMap((meaning, index) =>
      outcome(meaning, Array.isArray(results) ? (results[index] ?? null) : results),
    );
  }
}

function isResp2Push(reply: Value): boolean {
  const kind = textOf(items(reply)[0]);
  return SUBSCRIPTION.test(kind) || PUBLISHED.test(kind);
}

function outcome({ step, onReply }: Meaning, reply: Value): Sighting[] {
  if (step) return [{ saw: 'reply', step, error: reply instanceof Error ? reply.message : undefined }];
  return onReply?.(reply) ?? [];
}
