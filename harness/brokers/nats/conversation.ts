import type { ConsumerInfo, ServerInfo } from 'nats';
import type { Facts } from '../../history/events.ts';
import type { Conversation, Direction, FindIds, Sighting } from '../../wire/protocol.ts';
import { isConsumer } from '../broker.ts';
import { parseAnswer } from './acks.ts';
import { bodyOf, frameLength, parseFrame, parseObject, statusOf, type Message } from './frames.ts';
import type { ConsumerRecord, Ledger, Line } from './ledger.ts';
import { Requests } from './requests.ts';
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
const PULL = 'CONSUMER.MSG.NEXT.';
/** nats.js does not notice a connection that ends between INFO and the first PONG, until its connect timeout. */
const BROKEN_HANDSHAKE_MS = 20_000;
/** Clients do not say how often they ping. By default it is every two minutes, and the third is one too many. */
const HALF_OPEN_MS = 3 * 120_000;

export interface Surroundings {
  ledger: Ledger;
  findIds: FindIds;
  /** Patterns for the subjects on which the trial's messages are published. */
  subjects: string[];
}

/** Follows one connection, of core NATS or JetStream alike. */
export class NatsConversation implements Conversation {
  private readonly line: Line;
  private readonly requests = new Requests();
  /** Subjects, by subscription id. */
  private readonly subscriptions = new Map<string, string>();
  private spoke = false;
  private ponged = false;
  /** What the frame that was read last going up changes, if it gets through. */
  private onPassed: (() => void) | undefined;
  private readonly countSent = (): void => void this.line.sent++;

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
    if (direction === 'up') {
      this.spoke = true;
      this.onPassed = undefined;
    }
    switch (frame.op) {
      case 'TLS':
        return [{ saw: 'unsupported', reason: WANTS_TLS }];
      case 'PUB':
        this.onPassed = this.countSent;
        return this.published(frame);
      case 'MSG':
        this.line.received++;
        return this.received(frame);
      case 'other':
        if (direction === 'down' && frame.verb === 'PONG') this.ponged = true;
        return this.control(frame.verb, frame.rest);
    }
  }

  passedUp(): void {
    this.onPassed?.();
  }

  silenced(): void {
    this.allowForReconnect(HALF_OPEN_MS);
  }

  closed(): readonly Sighting[] {
    this.line.open = false;
    if (!this.line.server) {
      // It never reached a server, like each attempt during an outage.
      this.around.ledger.lines.delete(this.line);
      return NOTHING;
    }
    if (!this.ponged) this.allowForReconnect(BROKEN_HANDSHAKE_MS);
    // A check for an open port, or a kill at that instant, looks the same. So this decides nothing.
    return this.spoke ? NOTHING : [{ saw: 'note', note: 'hung-up', facts: { hint: HUNG_UP } }];
  }

  private allowForReconnect(ms: number): void {
    const { ledger } = this.around;
    if (isConsumer(this.line.by)) ledger.reconnectMs = Math.max(ledger.reconnectMs, ms);
  }

  private control(verb: string, rest: string): readonly Sighting[] {
    const words = rest.split(/[ \t]+/);
    if (verb === 'SUB') return this.subscribed(words[0] ?? '', words.at(-1) ?? '');
    if (verb === '-ERR') return [{ saw: 'note', note: 'server-error', facts: { error: rest.replaceAll("'", '') } }];
    if (verb === 'UNSUB') {
      this.subscriptions.delete(words[0] ?? '');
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
    if (call) return this.called(call, message);
    if (PLUMBING.test(subject)) return NOTHING;

    const [inPayload, inSubject] = [this.around.findIds(payload), this.around.findIds(subject)];
    const label = inSubject.reduce((text, id) => text.replaceAll(id, '*'), subject);
    const ids = inSubject.length === 0 ? inPayload : [...new Set([...inPayload, ...inSubject])];
    return this.requests.step({ kind: 'publish', label, ids }, reply);
  }

  private called(call: string, request: Message): readonly Sighting[] {
    const { ledger } = this.around;
    if (call.startsWith(PULL)) {
      const [stream = '', consumer = ''] = call.slice(PULL.length).split('.');
      const expiresNs = Number(/"expires":\s*(\d+)/.exec(bodyOf(request))?.[1] ?? 0);
      if (!BUCKET.test(stream)) ledger.longestPullMs = Math.max(ledger.longestPullMs, expiresNs / 1e6);
      return this.reads(ledger.record({ stream, consumer }));
    }
    // Any answer may hold an id, as a key's value does, and a client may choose its own prefix for inboxes.
    this.requests.expect(request.reply, (reply) => {
      if (!TELLS_CONFIG.test(call)) return NOTHING;
      const { stream_name: stream, name: consumer, config } = parseObject<ConsumerInfo>(bodyOf(reply)) ?? {};
      if (typeof stream !== 'string' || typeof consumer !== 'string' || !config) return NOTHING;
      const record = ledger.record({ stream, consumer });
      record.config = config;
      // Some clients subscribe to a push consumer's subject before they make it.
      return [...this.subscriptions.values()].includes(config.deliver_subject ?? '') ? this.reads(record) : NOTHING;
    });
    return NOTHING;
  }

  private answered(receipt: Receipt, message: Message): readonly Sighting[] {
    const { ledger } = this.around;
    const { reply } = message;
    const answer = parseAnswer(bodyOf(message));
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
        return this.requests.step(
          { kind: 'ack', label, ids: record.settle(receipt.streamSeq, 'ack') },
          answer.next ? '' : reply,
        );
      case 'term':
        return this.requests.step(
          { kind: 'reject', label, ids: record.settle(receipt.streamSeq, 'term'), facts: { requeue: false } },
          reply,
        );
      case 'nak': {
        const { delayMs } = answer;
        this.onPassed = () => {
          this.countSent();
          ledger.longestNakDelayMs = Math.max(ledger.longestNakDelayMs, delayMs);
          delivered.holder = undefined;
          if (delayMs) delivered.delayed = true;
        };
        return this.requests.step(
          { kind: 'reject', label, ids, facts: { requeue: true, ...(delayMs && { delayMs }) } },
          reply,
        );
      }
    }
  }

  private received(message: Message): readonly Sighting[] {
    const { subject } = message;
    const answered = this.requests.answer(message);
    if (answered) return answered;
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
    const { stream, consumer, deliveries, streamSeq, consumerSeq } = receipt;
    const facts = { stream, consumer, deliveries, streamSeq, consumerSeq, redelivered: deliveries > 1 };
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
