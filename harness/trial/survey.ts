import type { Backlog, BrokerSession } from '../brokers/broker.ts';
import type { Scenario } from '../scenario/schema.ts';
import { withDeadline } from '../waiting.ts';
import type { Landing } from './landing.ts';
import type { Entry } from './ledger.ts';
import type { Recorder } from './recorder.ts';

export interface Survey {
  owed: number;
  /** The messages of which a due effect has not landed. */
  missing: Entry[];
  /** An effect's query failed. */
  unreadable: boolean;
}

const ANSWER_MS = 15_000;
/** Several looks too, or one pause of the whole machine would do. */
const HUNG = { ms: 45_000, looks: 3 };

/** Looks at the broker and the effects while a trial runs. */
export class Surveyor {
  private lastBacklog = '';
  private landed = 0;
  private unanswered: { since?: number; looks: number } = { looks: 0 };
  /** When more effects were last found than before. */
  grewAt = 0;

  constructor(
    private readonly scenario: Scenario,
    private readonly landing: Landing,
    private readonly session: BrokerSession,
    private readonly recorder: Recorder,
  ) {}

  /** Undefined while the broker does not answer. */
  async backlog(): Promise<Backlog | undefined> {
    const backlog = await withDeadline(this.session.backlog(), ANSWER_MS, 'no backlog').catch(() => undefined);
    if (backlog) this.excuseBroker();
    else this.unanswered = { since: this.unanswered.since ?? this.recorder.now(), looks: this.unanswered.looks + 1 };
    if (backlog && JSON.stringify(backlog) !== this.lastBacklog) {
      this.lastBacklog = JSON.stringify(backlog);
      this.recorder.record({ type: 'backlog', ...backlog });
    }
    return backlog;
  }

  /** Its silence so far is explained, as by a fault. */
  excuseBroker(): void {
    this.unanswered = { looks: 0 };
  }

  checkBroker(): void {
    const { since = 0, looks } = this.unanswered;
    if (looks >= HUNG.looks && this.recorder.now() - since > HUNG.ms)
      throw new Error(`the broker hung: it did not tell its backlog for ${HUNG.ms / 1000} s`);
  }

  /** The backlog comes first: what was acknowledged by then has had its effect by the time that is read. */
  async look(): Promise<Survey | undefined> {
    const backlog = await this.backlog();
    if (!backlog) return undefined;
    const missing = new Set<Entry>();
    let [landed, unreadable] = [0, false];
    for (const effect of this.scenario.effects) {
      const counts = new Map<string, number>();
      const found = await withDeadline(this.landing.read(effect, this.session), ANSWER_MS, 'no effects').catch(
        () => undefined,
      );
      unreadable ||= !found;
      for (const { id, count } of found ?? []) counts.set(id, (counts.get(id) ?? 0) + count);
      const times = effect.times === 'at-least-once' ? 1 : effect.times;
      for (const entry of this.recorder.ledger.entries.values()) {
        const count = Math.min(counts.get(entry.id) ?? 0, times);
        landed += count;
        if (entry.due && count < times) missing.add(entry);
      }
    }
    if (landed > this.landed) [this.landed, this.grewAt] = [landed, this.recorder.now()];
    return { owed: backlog.owed, missing: [...missing], unreadable };
  }
}
