import type { HistoryEvent, StepEvent } from '../history/events.ts';

export interface Entry {
  id: string;
  seq: number;
  probe: boolean;
  /** Its effects are to be waited for: the producer was told that it succeeded, and it is an ordinary message. */
  due: boolean;
  exempt: boolean;
  deliveries: number;
  /** Acks and rejects. */
  answers: number;
  /** The process that it was last delivered to, unless that one rejected it. */
  holder?: string;
  /** Something of it was stored or sent on, from where the application may still pick it up. */
  stored: boolean;
  stepsSinceDelivery: number;
  /** Deliveries since the last fault, and when that was. */
  undisturbed: number;
  undisturbedSince: number;
}

/** A handler's steps beyond this many in one delivery are taken for a retry loop, which is no progress. */
const STEPS_OF_A_HANDLER = 20;

/** Where each message stands, for deciding when a trial may end. Verdicts are the checker's alone. */
export class Ledger {
  readonly entries = new Map<string, Entry>();
  /** Times are the history's. */
  lastStepAt = 0;
  lastProgressAt = 0;
  /** When a fault last fired or was healed, or the harness restarted a consumer. */
  disturbedAt = 0;
  mostUndisturbedDeliveries = 0;
  selfExits = 0;
  /** How many there were of each name. */
  readonly notes = new Map<string, number>();
  /** For each running process, its deliveries that it has not answered. */
  private readonly hands = new Map<string, Map<string, number>>();

  constructor(private readonly handlerSteps: number) {}

  get fastForwarded(): boolean {
    return this.notes.has('fast-forward');
  }

  get inHand(): number {
    let count = 0;
    for (const hand of this.hands.values()) for (const copies of hand.values()) count += copies;
    return count;
  }

  isInHand(id: string): boolean {
    return [...this.hands.values()].some((hand) => hand.has(id));
  }

  isRunning(process: string | undefined): boolean {
    return process !== undefined && this.hands.has(process);
  }

  add(event: HistoryEvent): void {
    if (event.type === 'step') return this.addStep(event);
    if (event.type === 'message') {
      const { id, seq, probe = false } = event;
      const exempt = Boolean(event.poison ?? event.unwanted);
      const counts = { deliveries: 0, answers: 0, stepsSinceDelivery: 0, undisturbed: 0, undisturbedSince: 0 };
      this.entries.set(id, { id, seq, probe, exempt, due: false, stored: false, holder: undefined, ...counts });
    } else if (event.type === 'published') {
      const entry = this.entries.get(event.id)!;
      entry.due ||= event.outcome === 'confirmed' && !entry.exempt;
      this.lastProgressAt = event.t;
    } else if (event.type === 'fault') this.disturb(event.t);
    else if (event.type === 'note') this.notes.set(event.note, (this.notes.get(event.note) ?? 0) + 1);
    else if (event.type === 'process' && event.state === 'started') this.hands.set(event.by, new Map());
    else if (event.type === 'process' && event.state === 'exited') {
      this.hands.delete(event.by);
      if (event.endedBy) this.disturb(event.t);
      else this.selfExits++;
    }
  }

  private disturb(now: number): void {
    this.disturbedAt = this.lastProgressAt = now;
    this.mostUndisturbedDeliveries = 0;
  }

  private addStep(step: StepEvent & { t: number }): void {
    // An inferred read may be a health check, and those never stop.
    if (step.withheld || (step.inferred && !step.commits)) return;
    const hand = this.hands.get(step.by);
    for (const id of step.ids) {
      const entry = this.entries.get(id);
      if (!entry) continue;
      if (step.kind === 'deliver') {
        this.addDelivery(entry, step);
        if (!step.facts?.autoAck) hand?.set(id, (hand.get(id) ?? 0) + 1);
      } else if (step.kind === 'ack' || step.kind === 'reject') {
        entry.answers++;
        if (step.kind === 'reject') entry.holder = undefined;
        const copies = hand?.get(id) ?? 0;
        if (copies > 1) hand?.set(id, copies - 1);
        else hand?.delete(id);
      } else if (!step.inferred)
        entry.stored ||= step.kind === 'output' || (step.kind === 'db.statement' && step.commits === true);
      const looping = ++entry.stepsSinceDelivery > STEPS_OF_A_HANDLER + 2 * this.handlerSteps;
      if (!looping) this.lastProgressAt = step.t;
      if (!looping || !step.inferred) this.lastStepAt = step.t;
    }
  }

  private addDelivery(entry: Entry, step: StepEvent): void {
    entry.deliveries++;
    entry.holder = step.by;
    entry.stepsSinceDelivery = 0;
    entry.undisturbed = entry.undisturbedSince === this.disturbedAt ? entry.undisturbed + 1 : 1;
    entry.undisturbedSince = this.disturbedAt;
    this.mostUndisturbedDeliveries = Math.max(this.mostUndisturbedDeliveries, entry.undisturbed);
  }
}
