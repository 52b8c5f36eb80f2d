import { Checker } from '../check/checker.ts';
import { EFFECT_KINDS } from '../effects/settings.ts';
import { HISTORY_VERSION, type EventBody, type Header, type HistoryEvent } from '../history/events.ts';
import { HistoryWriter } from '../history/writer.ts';
import type { Scenario } from '../scenario/schema.ts';
import { redactorFor } from '../scenario/secrets.ts';
import type { Habits } from './habits.ts';
import { Ledger } from './ledger.ts';

const LOG_BYTES = 256 * 1024;
const LOG_LINE = 2000;
/** The watchdog asks for the time far more often, unless the whole machine was paused. */
const STOOD_STILL_MS = 5000;

function headerOf(scenario: Scenario, control: boolean): Header {
  return {
    type: 'header',
    version: HISTORY_VERSION,
    scenario: scenario.name,
    broker: scenario.broker.kind,
    startedAt: new Date().toISOString(),
    control,
    faults: scenario.faults ?? [],
    effects: scenario.effects.map((effect) => ({
      name: effect.name,
      times: effect.times,
      kind: EFFECT_KINDS.find((kind) => effect[kind]),
    })),
    observations: scenario.observe,
    ordered: scenario.order,
    allowDeadLetters: scenario.allowDeadLetters,
    maxDeliveries: scenario.maxDeliveries,
  };
}

/** Everything that happens in a trial goes through here: into the history, the checker and the ledger. */
export class Recorder {
  readonly checker: Checker;
  readonly ledger: Ledger;
  /** Kept in memory only where the caller will study them. */
  readonly events: HistoryEvent[] | undefined;
  private readonly redact: (text: string) => string;
  private readonly writer: HistoryWriter;
  private readonly began = performance.now();
  private lastNow = 0;
  private wokeAt = 0;
  private logBytes = 0;
  private ended = false;

  constructor(path: string, scenario: Scenario, trial: { control: boolean; habits: Habits; keepEvents?: boolean }) {
    const header = headerOf(scenario, trial.control);
    this.redact = redactorFor(scenario);
    this.writer = new HistoryWriter(path, header, this.redact);
    this.checker = new Checker(header);
    this.ledger = new Ledger(trial.habits.steps);
    this.events = trial.keepEvents ? [] : undefined;
  }

  now(): number {
    const now = Math.round((performance.now() - this.began) * 100) / 100;
    if (now - this.lastNow > STOOD_STILL_MS) this.wokeAt = now;
    return (this.lastNow = now);
  }

  /** Since the last step of any message, the last fault, or the end of a pause of the harness itself. */
  silentMs(): number {
    return this.now() - Math.max(this.ledger.lastStepAt, this.ledger.disturbedAt, this.wokeAt);
  }

  record(body: EventBody): void {
    if (this.ended) return;
    this.ended = body.type === 'end';
    if (body.type === 'trouble') body.reason = this.redact(body.reason);
    const event = body as HistoryEvent;
    event.t = this.now();
    this.writer.write(event);
    this.checker.add(event);
    this.ledger.add(event);
    this.events?.push(event);
  }

  log(by: string, line: string): void {
    if (this.logBytes > LOG_BYTES) return;
    const text = this.redact(line).slice(0, LOG_LINE);
    // The event around a line takes room too.
    this.logBytes += text.length + 60;
    this.record({ type: 'log', by, text: this.logBytes > LOG_BYTES ? '(further output is not kept)' : text });
  }

  close(): Promise<void> {
    return this.writer.close();
  }
}
