// Writes histories by hand, for tests of what reads them.
import { Checker } from '../../harness/check/checker.ts';
import type {
  EndEvent,
  EventBody,
  FaultEvent,
  Header,
  HistoryEvent,
  MessageEvent,
  PlannedFault,
  PublishOutcome,
  StepEvent,
  StepKind,
} from '../../harness/history/events.ts';
import type { Judgement } from '../../harness/history/result.ts';

export function makeHeader(overrides: Partial<Header> = {}): Header {
  return {
    type: 'header',
    version: 1,
    scenario: 'Points are granted once',
    broker: 'rabbitmq',
    startedAt: '2026-01-01T00:00:00.000Z',
    control: false,
    faults: [],
    effects: [{ name: 'points', times: 1 }],
    observations: [],
    ordered: false,
    allowDeadLetters: false,
    maxDeliveries: 25,
    ...overrides,
  };
}

export const GRANT = 'insert into grants values ($1, 10)';

/** Steps are by the current process and for the message that was last published or delivered. */
export class Script {
  readonly header: Header;
  readonly events: HistoryEvent[] = [];
  by = 'consumer-1.1';
  id = '';
  #t = 0;
  #steps = 0;
  #messages = 0;

  constructor(header: Partial<Header> = {}) {
    this.header = makeHeader(header);
  }

  add(...events: EventBody[]): this {
    for (const event of events) this.events.push({ ...event, t: ++this.#t });
    return this;
  }

  wait(ms: number): this {
    this.#t += ms;
    return this;
  }

  message(id: string, more: Partial<MessageEvent> = {}): this {
    this.id = id;
    return this.add({ type: 'message', id, seq: ++this.#messages, ...more });
  }

  attempt(outcome: PublishOutcome = 'confirmed'): this {
    return this.step('publish', 'payments', { by: 'producer' }).add({ type: 'published', id: this.id, outcome });
  }

  publish(id: string, more: Partial<MessageEvent> = {}): this {
    return this.message(id, more).attempt();
  }

  step(kind: StepKind, label = 'payments', more: Partial<StepEvent> = {}): this {
    return this.add({ type: 'step', step: ++this.#steps, kind, by: this.by, label, ids: [this.id], ...more });
  }

  deliver(id = this.id, by = this.by, more: Partial<StepEvent> = {}): this {
    return this.on(id, by).step('deliver', 'payments', more);
  }

  on(id: string, by = this.by): this {
    this.id = id;
    this.by = by;
    return this;
  }

  /** Inside a transaction. */
  sql(...statements: string[]): this {
    for (const label of statements) this.step('db.statement', label, label === 'COMMIT' ? { commits: true } : {});
    return this;
  }

  /** Outside a transaction. */
  write(label = GRANT, more: Partial<StepEvent> = {}): this {
    return this.step('db.statement', label, { commits: true, ...more });
  }

  ack(more: Partial<StepEvent> = {}): this {
    return this.step('ack', 'payments', more);
  }

  reply(more: { error?: string; withheld?: true }): this {
    return this.add({ type: 'reply', step: this.#steps, ...more });
  }

  /** Plans a fault and fires it: at the next step if it is `before`, at the last one if it is `after`. */
  fault(planned: PlannedFault): this {
    const step = planned.before ? this.#steps + 1 : planned.after ? this.#steps : undefined;
    return this.add({ type: 'fault', fault: this.header.faults.push(planned) - 1, state: 'fired', step });
  }

  heal(state: FaultEvent['state'] = 'healed', reason?: string): this {
    return this.add({ type: 'fault', fault: this.header.faults.length - 1, state, reason });
  }

  /** The current process dies before a step, and its successor starts. */
  killBefore(kind: StepKind, label = 'payments', more: Partial<StepEvent> = {}): this {
    return this.fault({ do: 'kill', before: kind, message: 1 })
      .step(kind, label, { withheld: true, ...more })
      .die();
  }

  die(): this {
    this.add({ type: 'process', by: this.by, state: 'exited', status: 'SIGKILL', endedBy: 'fault' }).heal();
    this.by = this.by.replace(/\d+$/, (start) => String(Number(start) + 1));
    return this.add({ type: 'process', by: this.by, state: 'started' });
  }

  /** Without `handle`, it is handled by one write and then the ack. */
  probe(handle: (script: this) => unknown = (script) => script.write().ack()): this {
    handle(this.publish('probe', { probe: true }).deliver());
    for (const { name, times } of this.header.effects)
      this.effect('probe', times === 'at-least-once' ? 1 : times, name);
    return this;
  }

  effect(id: string, count = 1, effect = 'points'): this {
    return this.add({ type: 'effect', effect, id, count });
  }

  end(how: EndEvent['how'] = 'settled'): this {
    for (const { name } of this.header.effects) this.add({ type: 'read', effect: name });
    return this.add({ type: 'read' }, { type: 'end', how });
  }

  judge(): Judgement {
    const checker = new Checker(this.header);
    for (const event of this.events) checker.add(event);
    return checker.judge();
  }

  toString(): string {
    return [this.header, ...this.events].map((line) => `${JSON.stringify(line)}\n`).join('');
  }
}
