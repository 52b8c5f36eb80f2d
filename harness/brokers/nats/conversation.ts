import type { ConsumerInfo, ServerInfo } from 'nats';
import type { Facts } from '../../history/events.ts';
import type { Conversation, Direction, FindIds, Sighting, Step } from '../../wire/protocol.ts';
import { parseAnswer } from './acks.ts';
import { frameLength, parseFrame, parseObject, statusOf, type Message } from './frames.ts';
import type { ConsumerRecord, Ledger, Line } from './ledger.ts';
import { apiCall, overlap, parseReceipt, type Receipt } from './subjects.ts';

const NOTHING: readonly Sighting[] = [];
const SUBSCRIBED: readonly Sighting[] = [{ saw: 'subscribed' }];
const WANTS_TLS = 'The NATS client asks for TLS, which hides its steps. Turn TLS off for this run';
const HUNG_UP =
  "The client hung up on the server's INFO. One that insists on TLS does that: if so, turn TLS off for this run";
/** The server's own subjects and replies. A write to a key-value bucket (`$KV.`) is the application's. */
const PLUMBING = /^(\$JS\.|\$SYS\.|\$SRV\.|_INBOX[._])/;
/** Key-value and object stores are streams too, and watching one is no reading of messages. */
const BUCKET = /^(KV|OBJ)_/;
const TELLS_CONFIG = /^CONSUMER\.(INFO|CREATE|DURABLE\.CREATE)\./;

export interface Surroundings {
  ledger: Ledger;
  findIds: FindIds;
  /** Patterns for the subjects on which the trial's messages are published. */
  subjects: string[];
}

/** Follows one connection, of core NATS or JetStream alike. */
export class NatsConversation implements Conversation {
  private readonly line: Line;
  /** By reply subject. */
  private readonly requests = new Map<string, (reply: Message) => readonly Sighting[]>();
  private readonly subscriptions = new Map<string, string>();
  private spoke = false;
  /** What the frame that was read last going up changes, if it gets through. */
  private onPassed: (() => void) | undefined;

  constructor(
    by: string,
    private readonly around: Surroundings,
  ) {
    this.line = { by, open: true, sent: 0, received: 0, newSubscriptions: new Set() };
    around.ledger.lines.add(this.line);
  }

  frameLength(_direction: Direction, bytes: Buffer): number | undefined {
    return frameLength(bytes);
  }

  read(direction: Direction, bytes: Buffer): readonly Sighting[] {
    const frame = parseFrame(bytes);
    if (direction === 'up') this.spoke = true;
    switch (frame.op) {
      case 'TLS':
        return [{ saw: 'unsupported', reason: WANTS_TLS }];
      case 'PUB':
        this.onPassed = () => this.line.sent++;
        return this.published(frame);
      case 'MSG':
        this.line.received++;
        return this.received(frame);
      case 'other':
        return this.control(frame.verb, frame.rest);
    }
  }

  passedUp(): void {
    this.onPassed?.();
    this.onPassed = undefined;
  }

  closed(): readonly Sighting[] {
    this.line.open = false;
    // A check for an open port, or a kill at that instant, looks the same. So this decides nothing.
    const hungUp = this.line.server !== undefined && !this.spoke;
    return hungUp ? [{ saw: 'note', note: 'hung-up', facts: { hint: HUNG_UP } }] : NOTHING;
  }

  private control(verb: string, rest: string): readonly Sighting[] {
    const words = rest.split(/[ \t]+/);
    if (verb === 'SUB') return this.subscribed(words[0] ?? '', words.at(-1) ?? '');
    if (verb === '-ERR') return [{ saw: 'note', note: 'server-error', facts: { error: rest.replaceAll("'", '') } }];
    if (verb === 'UNSUB') {
      // With a count, it goes on for that many messages.
      if (words.length === 1) this.subscriptions.delete(rest);
      this.line.newSubscriptions.delete(words[0] ?? '');
    } else if (verb === 'INFO') {
      const info = parseObject<ServerInfo>(rest);
      if (info?.client_id)
        this.line.server ??= { id: info.server_id ?? '', name: info.server_name ?? '', clientId: info.client_id };
    }
    return NOTHING;
  }

  private subscribed(subject: string, sid: string): readonly Sighting[] {
    const { ledger, subjects } = this.around;
    this.subscriptions.set(sid, subject);
    const pushing = ledger.pushingTo(subject);
    if (pushing.length > 0) return pushing.flatMap((record) => this.reads(record));
    if (!subjects.some((pattern) => overlap(pattern, subject))) return NOTHING;
    ledger.coreSubscriber = true;
    this.line.newSubscriptions.add(sid);
    return SUBSCRIBED;
  }

  private reads(record: ConsumerRecord): readonly Sighting[] {
    if (BUCKET.test(record.stream)) return NOTHING;
    this.around.ledger.use(record, this.line.by);
    return SUBSCRIBED;
  }

  private published(message: Message): readonly Sighting[] {
    const { subject, reply, payload } = message;
    const receipt = parseReceipt(subject);
    if (receipt) return this.answered(receipt, message);
    const call = apiCall(subject);
    if (call) return this.called(call, reply);
    if (PLUMBING.test(subject)) return NOTHING;

    const inSubject = this.around.findIds(subject);
    const label = inSubject.reduce((text, id) => text.replaceAll(id, '*'), subject);
    const ids = [...new Set([...this.around.findIds(payload), ...inSubject])];
    return this.step({ kind: 'publish', label, ids }, reply);
  }

  private called(call: string, reply: string | undefined): readonly Sighting[] {
    const { ledger } = this.around;
    if (call.startsWith('CONSUMER.MSG.NEXT.')) {
      const [stream = '', consumer = ''] = call.split('.').slice(3);
      return this.reads(ledger.record({ stream, consumer }));
    }
    if (!reply || !TELLS_CONFIG.test(call)) return NOTHING;
    this.requests.set(reply, ({ body }) => {
      const { stream_name: stream, name: consumer, config } = parseObject<ConsumerInfo>(body.toString()) ?? {};
      if (typeof stream !== 'string' || typeof consumer !== 'string' || !config) return NOTHING;
      const record = ledger.record({ stream, consumer });
      record.config = config;
      // Some clients subscribe to a push consumer's subject before they make it.
      return [...this.subscriptions.values()].includes(config.deliver_subject ?? '') ? this.reads(record) : NOTHING;
    });
    return NOTHING;
  }

  private answered(receipt: Receipt, { body, reply }: Message): readonly Sighting[] {
    const { ledger } = this.around;
    const answer = parseAnswer(body.toString());
    const record = ledger.record(receipt);
    const delivered = record.delivered.get(receipt.streamSeq);
    if (!answer || delivered?.id === undefined) return NOTHING;
    const label = record.consumer;
    const ids = [delivered.id];
    switch (answer.is) {
      case 'in-progress':
        return [{ saw: 'note', note: 'in-progress', ids }];
      case 'ack':
        // Without acks the server has settled it long ago, whatever a client sends.
        if (record.ackPolicy === 'none') return NOTHING;
        return this.step({ kind: 'ack', label, ids: record.settle(receipt.streamSeq) }, answer.next ? '' : reply);
      case 'term':
        return this.step(
          { kind: 'reject', label, ids: record.settle(receipt.streamSeq), facts: { requeue: false } },
          reply,
        );
      case 'nak': {
        const { delayMs } = answer;
        this.onPassed = () => {
          this.line.sent++;
          ledger.longestNakDelayMs = Math.max(ledger.longestNakDelayMs, delayMs);
          delivered.holder = undefined;
          if (delayMs) delivered.delayed = true;
        };
        return this.step({ kind: 'reject', label, ids, facts: { requeue: true, ...(delayMs && { delayMs }) } }, reply);
      }
    }
  }

  private step(seen: Omit<Step, 'answered'>, reply: string | undefined): readonly Sighting[] {
    const step = { ...seen, answered: Boolean(reply) };
    if (reply) this.requests.set(reply, (message) => [{ saw: 'reply', step, ...errorIn(message) }]);
    return [{ saw: 'step', step }];
  }

  private received(message: Message): readonly Sighting[] {
    const { subject } = message;
    const onReply = this.requests.get(subject);
    if (onReply) {
      this.requests.delete(subject);
      return onReply(message);
    }
    const status = statusOf(message);
    // Heartbeats and the ends of pull requests are routine; 409 and up mean that the consumer or its leader went.
    if (status) return parseInt(status) < 409 ? NOTHING : [{ saw: 'note', note: 'status', facts: { status } }];

    const receipt = parseReceipt(message.reply);
    if (!receipt) return PLUMBING.test(subject) ? NOTHING : delivery(this.idOf(message), subject, { autoAck: true });
    if (BUCKET.test(receipt.stream)) return NOTHING;
    const id = this.idOf(message);
    const record = this.around.ledger.record(receipt);
    this.around.ledger.use(record, this.line.by);
    record.deliver(receipt, id, this.line.by);
    const facts = { ...receipt, redelivered: receipt.deliveries > 1 };
    return delivery(id, subject, record.ackPolicy === 'none' ? { ...facts, autoAck: true } : facts);
  }

  private idOf({ payload, subject }: Message): string | undefined {
    return this.around.findIds(payload)[0] ?? this.around.findIds(subject)[0];
  }
}

function delivery(id: string | undefined, subject: string, facts: Facts): readonly Sighting[] {
  if (id === undefined) return NOTHING;
  return [
    { saw: 'step', step: { kind: 'deliver', label: subject.replaceAll(id, '*'), ids: [id], answered: false, facts } },
  ];
}

function errorIn(reply: Message): { error?: string } {
  const error =
    statusOf(reply) ?? parseObject<{ error: { description?: string } }>(reply.body.toString())?.error?.description;
  return error ? { error } : {};
}
