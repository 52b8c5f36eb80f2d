import { randomUUID } from 'node:crypto';
import type { Producer } from '../brokers/broker.ts';
import type { Scenario } from '../scenario/schema.ts';
import { messageCount } from '../scenario/uses.ts';
import { pause, until, within } from '../waiting.ts';
import type { Message } from './messages.ts';
import type { Recorder } from './recorder.ts';
import type { Gate } from './steps/gate.ts';

export interface WorkloadContext {
  scenario: Scenario;
  producer: Producer;
  recorder: Recorder;
  gate: Gate;
  stopped: AbortSignal;
  quietMs: number;
  compose(seq: number): Promise<Message>;
  /** Runs the scenario's SQL for this message. */
  seed?(message: Message): Promise<void>;
  faultInForce(): boolean;
}

const UNCONFIRMED_AT_ONCE = 512;
const OUT_OF_REACH_MS = 30_000;
const BODIES_KEPT = { messages: 100, bytes: 300 };

/** The harness's own producer: the scenario's messages, copies of them, and probes. */
export class Workload {
  private readonly count: number;
  private probes = 0;
  /** Bodies that a command made, which may differ when it is run again. */
  private readonly made = new Map<number, Message>();

  constructor(private readonly trial: WorkloadContext) {
    this.count = messageCount(trial.scenario);
  }

  /** Never fails: a message that cannot be sent says why. */
  connect(): void {
    this.trial.producer.connect().catch(() => undefined);
  }

  async publishAll(): Promise<void> {
    const { scenario, gate } = this.trial;
    if (scenario.messages.pace !== 'together') return this.stream();
    const messages = await this.announceAll();
    const published = Promise.all(messages.map((message) => this.publish(message)));
    gate.deliveriesWaitFor = within(published, 2000).finally(() => (gate.deliveriesWaitFor = undefined));
    await published;
  }

  /** Enters all of the scenario's messages into the history, without publishing them. */
  async announceAll(): Promise<Message[]> {
    const messages = [];
    for (let seq = 1; seq <= this.count; seq++) messages.push(await this.announce(seq));
    return messages;
  }

  async probe(): Promise<string> {
    const message = await this.announce(this.count + ++this.probes, true);
    await this.publish(message);
    return message.id;
  }

  async republish(id: string): Promise<void> {
    const { seq } = this.trial.recorder.ledger.entries.get(id) ?? {};
    if (!seq) throw new Error('that message has not been published yet');
    await this.publish(this.made.get(seq) ?? (await this.trial.compose(seq)));
  }

  private async stream(): Promise<void> {
    const { scenario, stopped } = this.trial;
    const { pace, every = 0 } = scenario.messages;
    // A publish that is tried again would overtake those behind it.
    const window = scenario.order || pace === 'one-by-one' ? 1 : UNCONFIRMED_AT_ONCE;
    const unconfirmed: Promise<void>[] = [];
    for (let seq = 1; seq <= this.count && !stopped.aborted; seq++) {
      const message = await this.announce(seq);
      unconfirmed.push(this.publish(message));
      if (unconfirmed.length >= window) await unconfirmed.shift();
      if (pace === 'one-by-one') await this.handled(message.id);
      if (every && seq < this.count) await pause(every, stopped);
    }
    await Promise.all(unconfirmed);
  }

  private async handled(id: string): Promise<void> {
    const { recorder, quietMs, stopped } = this.trial;
    const { ledger } = recorder;
    const entry = ledger.entries.get(id)!;
    const quiet = (): boolean =>
      recorder.now() - ledger.lastStepAt > (entry.deliveries ? quietMs : 10 * quietMs + 1000);
    await until(() => (entry.answers > 0 && entry.stored) || quiet(), 60_000, stopped);
  }

  private async announce(seq: number, probe?: true): Promise<Message> {
    const { scenario, recorder } = this.trial;
    const message = await this.trial.compose(seq);
    const { id, key, poison, unwanted } = message;
    const body = seq <= BODIES_KEPT.messages ? message.body.toString('utf8', 0, BODIES_KEPT.bytes) : undefined;
    if (scenario.messages.command) this.made.set(seq, message);
    recorder.record({ type: 'message', id, seq, key, probe, poison, unwanted, body });
    if (this.trial.seed) await this.trial.seed(message);
    return message;
  }

  private async publish(message: Message): Promise<void> {
    const { scenario, producer, recorder, stopped } = this.trial;
    const { id: idForm, retries, retryAfter } = scenario.producer;
    let reachableAt = recorder.now();
    for (let attempts = 0; !stopped.aborted;) {
      const publishId = idForm === 'none' ? undefined : idForm === 'per-message' ? message.id : randomUUID();
      const { outcome, facts } = await producer.send({ ...message, publishId });
      if (this.trial.faultInForce()) reachableAt = recorder.now();
      if (outcome === 'unsent' && recorder.now() - reachableAt < OUT_OF_REACH_MS) {
        await pause(50, stopped);
        continue;
      }
      recorder.record({
        type: 'published',
        id: message.id,
        outcome: outcome === 'unsent' ? 'refused' : outcome,
        facts,
      });
      if (outcome === 'confirmed' || attempts++ >= retries) return;
      await pause(retryAfter, stopped);
    }
  }
}
