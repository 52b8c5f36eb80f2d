import type { HistoryEvent, StepEvent } from '../history/events.ts';
import { idsOf } from './ids.ts';

/** For each message, and for each type of event that names none. A poison loop would otherwise fill the memory. */
const MOST_EVENTS = 2000;
const RECENT_STEPS = 1024;

/**
 * Keeps, from a stream of events, those that matter to a few messages: their own, the faults with the steps that they
 * struck, the processes' lives and logs, and the first probe, which shows how the consumer works when left in peace.
 */
export class Excerpt {
  readonly #ids: Set<string | number>;
  readonly #kept = new Map<number, HistoryEvent>();
  readonly #counts = new Map<string, number>();
  readonly #wantedSteps = new Set<number>();
  readonly #recent: ([position: number, step: StepEvent & HistoryEvent] | undefined)[] = [];
  readonly #lastWork = new Map<string, number>();
  #position = 0;
  #hasProbe = false;
  #hasDelivery = false;

  /** Each message is named by its id, or by its place in publish order. */
  constructor(messages: (string | number)[]) {
    this.#ids = new Set(messages);
  }

  add(event: HistoryEvent): void {
    this.#position++;
    if (event.type === 'message') {
      if (this.#ids.has(event.seq) || (event.probe && !this.#hasProbe)) this.#ids.add(event.id);
      this.#hasProbe ||= event.probe === true;
    }
    if (event.type === 'fault' && event.step !== undefined) this.#keepStep(event.step);
    if (event.type === 'step') this.#addStep(event);
    else if (event.type === 'reply' ? this.#wantedSteps.has(event.step) : this.#matters(event)) {
      this.#kept.set(this.#position, event);
    }
  }

  /** In the history's order. */
  events(): HistoryEvent[] {
    return [...this.#kept].sort(([a], [b]) => a - b).map(([, event]) => event);
  }

  #addStep(event: StepEvent & HistoryEvent): void {
    this.#recent[event.step % RECENT_STEPS] = [this.#position, event];
    // The first delivery shows whether the consumer uses auto-ack, also to a message that never reached it.
    const isFirstDelivery = event.kind === 'deliver' && !this.#hasDelivery;
    this.#hasDelivery ||= isFirstDelivery;
    const isOwn = event.ids.length > 0 && this.#matters(event);
    if (isOwn || isFirstDelivery || this.#wantedSteps.has(event.step)) this.#keepStep(event.step);
    // What a consumer did last before an ack shows what set the ack off.
    const lastWork = this.#lastWork.get(event.by);
    if (isOwn && event.kind === 'ack' && lastWork !== undefined) this.#keepStep(lastWork);
    if (event.kind !== 'ack' && event.kind !== 'deliver' && event.ids.length > 0)
      this.#lastWork.set(event.by, event.step);
  }

  #keepStep(step: number): void {
    this.#wantedSteps.add(step);
    const [position, event] = this.#recent[step % RECENT_STEPS] ?? [];
    if (position !== undefined && event?.step === step) this.#kept.set(position, event);
  }

  #matters(event: HistoryEvent): boolean {
    if (event.type === 'backlog') return false;
    const ids = idsOf(event);
    const subject = ids.length === 0 ? '' : ids.find((id) => this.#ids.has(id));
    if (subject === undefined) return false;
    const group = `${event.type} ${subject}`;
    const count = (this.#counts.get(group) ?? 0) + 1;
    this.#counts.set(group, count);
    return count <= MOST_EVENTS;
  }
}
