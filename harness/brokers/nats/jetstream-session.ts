import { millis, type ConsumerInfo, type JetStreamManager, type Msg } from 'nats';
import type { Facts } from '../../history/events.ts';
import type { Backlog, Remains } from '../broker.ts';
import { CoreSession } from './core-session.ts';
import type { ConsumerRecord, Line } from './ledger.ts';
import { ifFound, patiently } from './errors.ts';
import { acksApplied, maybeUnacked, nak } from './pending.ts';
import { consumerState } from './remains.ts';
import { recreateConsumer, resetConsumer } from './replay.ts';
import type { JetStreamSettings } from './settings.ts';
import { consumerConfig, streamConfig, streamName, streamOf } from './streams.ts';
import { advisoryEvent, advisorySubject, GIVEN_UP, type Advisory } from './subjects.ts';

const DEFAULT_ACK_WAIT_MS = 30_000;
/** How long other processes' deliveries get to reach their taps. */
const IN_FLIGHT_MS = 500;

export class JetStreamSession extends CoreSession<JetStreamSettings> {
  private readonly declared = { stream: streamName(this.settings), consumer: this.settings.group };

  override async open(): Promise<void> {
    const { settings, declared } = this;
    const { advisories, subject } = settings.deadLetters;
    const replicated = { num_replicas: settings.nodes };
    this.nodes.advisoryListeners.add(this.noteAdvisory);
    this.streams.add(declared.stream);
    // An application that declares its own streams could not do so over subjects that are taken.
    if (!settings.declare) return;
    await this.addStream(streamConfig(settings));
    if (advisories !== undefined) {
      const subjects = GIVEN_UP.map((event) => advisorySubject(event, declared.stream));
      await this.addStream({ ...replicated, name: advisories, subjects });
    }
    const consumer = consumerConfig(settings);
    if (consumer) {
      const { config } = await this.nodes.insist((jsm) => jsm.consumers.add(declared.stream, consumer));
      this.ledger.record(declared).config = config;
    }
    for (const kept of [...this.context.outputs, subject]) if (kept !== undefined) await this.keep(kept, replicated);
  }

  /** Counts a last delivery until the server gives it up, so that a trial does not end before the advisory. */
  override backlog(): Promise<Backlog> {
    return this.nodes.ask(async (jsm) => {
      const consumers = await this.consumers(jsm);
      const owed = consumers.reduce((sum, { info }) => sum + info.num_pending + info.num_ack_pending, 0);
      const { subject, advisories } = this.settings.deadLetters;
      const kept = subject === undefined ? advisories : await streamOf(jsm, subject);
      if (kept === undefined) return { owed };
      const stream = await ifFound(jsm.streams.info(kept, { subjects_filter: subject ?? '>' }));
      return { owed, deadLetters: Object.values(stream?.state.subjects ?? {}).reduce((sum, count) => sum + count, 0) };
    });
  }

  override async caughtUp(): Promise<void> {
    await super.caughtUp();
    // In a cluster, only what enters at the same node is sure to come after a client's ack.
    const entries = new Set([...this.ledger.lines].flatMap(({ server }) => this.nodes.named(server?.name) ?? []));
    const barriers = [...entries].flatMap((node) =>
      this.inUse().map(async (record) => acksApplied(await this.nodes.connection(node), record)),
    );
    // A node that is down, or a consumer that is gone, has nothing left to apply.
    await Promise.allSettled(barriers);
  }

  override redeliveryMs(): number {
    const { longestNakDelayMs, longestPullMs } = this.ledger;
    const waits = this.inUse().map(({ config: { ack_wait, backoff = [] } }) => {
      const ackWaitMs = ack_wait ? millis(ack_wait) : DEFAULT_ACK_WAIT_MS;
      // A Nak's delay takes the place of AckWait, and what a backoff has beyond AckWait comes on top.
      return Math.max(ackWaitMs, longestNakDelayMs) + Math.max(0, ...backoff.map((ns) => millis(ns) - ackWaitMs));
    });
    return super.redeliveryMs() + Math.max(longestPullMs, ...waits);
  }

  async fastForward(by: string): Promise<Facts | undefined> {
    const lines = [...this.ledger.lines];
    const gone = await Promise.all(lines.filter((line) => line.by === by).map((line) => this.lines.interestGone(line)));
    if (gone.includes(false)) return undefined;
    const others = lines.filter((line) => line.open && line.by !== by);
    const expired = await this.nodes.ask(async (jsm, nc) => {
      let count = 0;
      for (const { record, info } of await this.consumers(jsm)) {
        if (!record.users.has(by)) continue;
        // A delay that has already passed goes the way of an expired AckWait: in order, and with the advisory
        // at once if it was the last delivery. A plain Nak does neither.
        const overdue = -Math.max(0, ...(info.config.backoff ?? []));
        const seqs = await this.leftBehind(record, info, by, others);
        count += (await nak(nc, info, seqs, overdue)).length;
      }
      return count;
    });
    return expired > 0 ? { timer: 'AckWait', messages: expired } : undefined;
  }

  override async finalRead(): Promise<Remains> {
    await this.caughtUp();
    return this.read(async (reader, jsm) => {
      const consumers = await this.consumers(jsm);
      const owed = await Promise.all(consumers.map(({ record, info }) => reader.owed(record, info)));
      const streams = new Set([this.declared.stream, ...consumers.map(({ record }) => record.stream)]);
      const states = await Promise.all([...streams].map((stream) => reader.streamState(stream)));
      states.push(...consumers.map(({ info }) => consumerState(info)));
      const givenUp = await Promise.all(consumers.map(({ record }) => reader.givenUp(record)));
      return {
        owed: [...new Set(owed.flat())],
        deadLetters: await reader.deadLetters(this.settings.deadLetters),
        state: [...states.flatMap((facts) => (facts ? { facts } : [])), ...givenUp.flat()],
      };
    });
  }

  async replay(how: 'reset' | 'recreate'): Promise<void> {
    await this.caughtUp();
    for (const { info } of await this.nodes.insist((jsm) => this.consumers(jsm)))
      await this.nodes.insist((jsm, nc) => (how === 'reset' ? resetConsumer(nc, info) : recreateConsumer(jsm, info)));
  }

  leader(): Promise<number> {
    return patiently(async () => {
      const { cluster } = await this.nodes.ask((jsm) => jsm.streams.info(this.declared.stream));
      const node = this.settings.nodes === 1 ? this.nodes.all[0] : this.nodes.named(cluster?.leader);
      if (!node) throw new Error(`The stream ${this.declared.stream} has no leader`);
      return this.nodes.all.indexOf(node);
    });
  }

  override close(): Promise<void> {
    this.nodes.advisoryListeners.delete(this.noteAdvisory);
    return super.close();
  }

  protected override subjects(): string[] {
    return this.settings.stream.subjects ?? super.subjects();
  }

  private inUse(): ConsumerRecord[] {
    return this.ledger.inUse(this.declared);
  }

  /** Those in use that exist. */
  private async consumers(jsm: JetStreamManager): Promise<{ record: ConsumerRecord; info: ConsumerInfo }[]> {
    const found = this.inUse().map(async (record) => {
      const info = await ifFound(jsm.consumers.info(record.stream, record.consumer));
      if (!info) return [];
      record.config = info.config;
      return [{ record, info }];
    });
    return (await Promise.all(found)).flat();
  }

  /** What the process was given last, and what was sent to it but never reached its tap. */
  private async leftBehind(record: ConsumerRecord, info: ConsumerInfo, by: string, others: Line[]): Promise<number[]> {
    const readers = others.filter((line) => record.users.has(line.by));
    const noneInFlight = !(await Promise.all(readers.map((line) => this.lines.allRead(line, IN_FLIGHT_MS)))).includes(
      false,
    );
    return maybeUnacked(info).filter((seq) => {
      const delivered = record.delivered.get(seq);
      if (delivered?.delayed) return false;
      if (delivered?.holder !== by) return delivered?.holder === undefined && noneInFlight;
      delivered.holder = undefined;
      return true;
    });
  }

  private readonly noteAdvisory = (message: Msg): void => {
    const { stream, consumer, stream_seq, deliveries } = message.json<Advisory>();
    const record = this.ledger.find({ stream, consumer });
    const facts = { advisory: advisoryEvent(message.subject), stream_seq, deliveries };
    if (!record) return;
    record.givenUp.add(stream_seq);
    this.context.note('advisory', facts, record.idsAt(stream_seq));
  };
}
