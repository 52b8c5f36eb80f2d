// When a trial may end. It ends on evidence: the faults are healed, a fresh probe was handled, and the taps are quiet.
import type { BrokerSession } from '../brokers/broker.ts';
import type { EndEvent } from '../history/events.ts';
import type { Scenario } from '../scenario/schema.ts';
import { until } from '../waiting.ts';
import type { Consumers } from './clients/consumers.ts';
import { ACK_TIMER_MS, quietMs, type Habits } from './habits.ts';
import type { Entry, Ledger } from './ledger.ts';
import type { Recorder } from './recorder.ts';
import type { Schedule } from './steps/schedule.ts';
import type { Survey, Surveyor } from './survey.ts';
import type { Workload } from './workload.ts';

export interface Manner {
  /** One message, and no probe after it. */
  control: boolean;
  /** Its steps are what a sweep goes by, so a late ack is waited for, and never brought out. */
  recording: boolean;
  /** Does not wait on the consumer's own timers. What such a trial finds that way is confirmed by one that does. */
  hurried: boolean;
  habits: Habits;
}

export interface EndingContext extends Manner {
  scenario: Scenario;
  recorder: Recorder;
  surveyor: Surveyor;
  session: BrokerSession;
  schedule: Schedule;
  consumers: Consumers;
  workload: Workload;
  stopped: AbortSignal;
  published(): boolean;
}

type How = EndEvent['how'];

const BEYOND_REDELIVERY_MS = 10_000;
/** Nothing is known yet of how long the control's handler takes. */
const CONTROL_MS = 30_000;
const LOOK_EVERY_MS = { least: 10, most: 250 };
/** Of a longer time between two looks, the rest was lost to a broker or a harness that stood still. */
const LONGEST_LOOK_MS = 2000;
/** A rebalance can wait for minutes on a member that hangs. */
const REBALANCE_MS = 5000;
const MOST_PROBES = 5;

export class Ending {
  /** It ended sooner than a patient trial would have. */
  cutShort = false;
  /** At the last look, no effect was missing. */
  complete = false;
  private readonly ledger: Ledger;
  private probe: { entry: Entry; at: number } | undefined;
  private failedProbes = 0;
  private restartedAt = -1;
  private readonly still = { ms: 0, askedAt: 0 };

  constructor(private readonly trial: EndingContext) {
    this.ledger = trial.recorder.ledger;
  }

  async reach(): Promise<How> {
    const { recorder, stopped, scenario, control } = this.trial;
    const { ledger } = this;
    for (let costMs = 0; !stopped.aborted;) {
      await this.lull(costMs);
      const [began, stepAt] = [recorder.now(), ledger.lastStepAt];
      if (this.underWay()) {
        await this.trial.surveyor.backlog();
        this.trial.surveyor.excuseBroker();
        continue;
      }
      if (ledger.mostUndisturbedDeliveries > scenario.maxDeliveries + 5) return 'poison-loop';
      if (control && ledger.selfExits >= 3) return 'deadline';
      // In the thick of a large workload, reading every effect would only slow the consumer down.
      const thick = ledger.entries.size > 1000 && began - stepAt < LOOK_EVERY_MS.most;
      const survey = thick ? void (await this.trial.surveyor.backlog()) : await this.trial.surveyor.look();
      costMs = Math.min(recorder.now() - began, LONGEST_LOOK_MS);
      this.complete = survey?.missing.length === 0;
      this.trial.surveyor.checkBroker();
      const current = survey && ledger.lastStepAt === stepAt && !this.underWay();
      if (current && (await (control ? this.controlIsOver(survey) : this.trialIsOver(survey)))) return 'settled';
      if (this.stillMs() > this.deadlineMs()) return this.probe || control ? 'deadline' : this.lastProbe();
    }
    return 'stopped';
  }

  private underWay(): boolean {
    return !this.trial.published() || this.trial.schedule.busy;
  }

  private starting(): boolean {
    return this.trial.consumers.processes.some(({ hasSubscribed }) => !hasSubscribed);
  }

  /** Waits for a gap after new steps, or else for a time that grows with the silence. */
  private async lull(costMs: number): Promise<void> {
    const { recorder, stopped } = this.trial;
    const [began, wasUnderWay] = [recorder.now(), this.underWay()];
    const idleMs = Math.min(Math.max(this.trial.recorder.silentMs() / 4, LOOK_EVERY_MS.least), LOOK_EVERY_MS.most);
    const worthALook = (): boolean => {
      // Looks would take the core from a consumer that is starting.
      if (this.underWay() || this.starting()) return false;
      const waitedMs = recorder.now() - began;
      if (this.trial.recorder.silentMs() < 2 || waitedMs < costMs) return false;
      return wasUnderWay || this.ledger.lastStepAt > began || waitedMs > idleMs;
    };
    await until(worthALook, Math.max(LOOK_EVERY_MS.most, 3 * costMs), stopped);
  }

  /** For how long nothing was seen to get further. */
  private stillMs(): number {
    const { still } = this;
    const now = this.trial.recorder.now();
    const sinceProgress = now - Math.max(this.ledger.lastProgressAt, this.trial.surveyor.grewAt);
    still.ms = Math.min(sinceProgress, still.ms + Math.min(now - still.askedAt, LONGEST_LOOK_MS));
    still.askedAt = now;
    return still.ms;
  }

  private deadlineMs(): number {
    const { session, habits, control } = this.trial;
    if (control) return CONTROL_MS;
    return (
      session.redeliveryMs() + BEYOND_REDELIVERY_MS + 3 * habits.gapMs + (this.starting() ? 3 * habits.startMs : 0)
    );
  }

  /** The consumers have no step open, have been silent for long enough, are not running, and are not rebalancing. */
  private async calm(silenceMs: number): Promise<boolean> {
    const { processes } = this.trial.consumers;
    if (this.trial.recorder.silentMs() < silenceMs || processes.some(({ unanswered }) => unanswered.size)) return false;
    const stepAt = this.ledger.lastStepAt;
    await Promise.all(processes.map((process) => process.settle()));
    const rebalancing = this.trial.session.rebalancing && this.trial.recorder.silentMs() < REBALANCE_MS;
    return this.ledger.lastStepAt === stepAt && !this.underWay() && !rebalancing;
  }

  private async controlIsOver({ owed, missing, unreadable }: Survey): Promise<boolean> {
    if (missing.length)
      return owed === 0 && this.stillMs() > (unreadable ? 1000 : this.trial.scenario.patience) && this.calm(0);
    return this.calm(owed > 0 && this.trial.recording ? ACK_TIMER_MS : 50);
  }

  private async trialIsOver(survey: Survey): Promise<boolean> {
    const { owed, missing } = survey;
    const { habits } = this.trial;
    const quiet = quietMs(habits);
    if (!this.probe || this.probe.at < this.ledger.disturbedAt || !this.probe.entry.due) {
      const idle = missing.length === 0 ? owed <= this.ledger.inHand : owed === 0;
      if ((idle || this.trial.recorder.silentMs() > quiet + 300) && this.listening()) await this.sendProbe();
      return false;
    }
    if (missing.length) return owed === 0 && this.outOfPatience(missing) && this.calm(quiet);
    if (owed > 0) return this.broughtOut(owed);
    // An ack that always comes last says that the work is done. Otherwise only silence does.
    return this.calm(habits.acks === 'last' && this.ledger.inHand === 0 ? 0 : quiet);
  }

  /** A probe that is published too early could be missed by a consumer that works. */
  private listening(): boolean {
    const { consumers, session } = this.trial;
    return consumers.processes.every(
      ({ alive, hasSubscribed, subscriptions }) =>
        alive && (session.needsSubscriber ? subscriptions.size > 0 : hasSubscribed),
    );
  }

  private async sendProbe(): Promise<void> {
    if (this.probe && !this.probe.entry.due && ++this.failedProbes >= MOST_PROBES) {
      throw new Error('the faults are healed, but the broker confirms no probe message');
    }
    const at = this.trial.recorder.now();
    this.probe = { entry: this.ledger.entries.get(await this.trial.workload.probe())!, at };
  }

  /** The consumer never came back. The probe that waited for it shows that. */
  private async lastProbe(): Promise<How> {
    await this.sendProbe();
    await until(() => this.probe!.entry.deliveries > 0, 1000, this.trial.stopped);
    return this.probe!.entry.deliveries > 0 ? this.reach() : 'deadline';
  }

  /** The broker owes none of these. The application may still: from memory, or from what it has stored. */
  private outOfPatience(missing: Entry[]): boolean {
    const { scenario, hurried, habits } = this.trial;
    const mayStillCome = missing.filter(({ holder, stored }) => stored || this.ledger.isRunning(holder));
    if (!mayStillCome.length || this.stillMs() > scenario.patience + 3 * habits.gapMs) return true;
    if (!hurried || mayStillCome.some(({ probe }) => probe) || this.stillMs() < quietMs(habits) + 200) return false;
    return (this.cutShort = true);
  }

  /** Every effect is there, yet something is owed. It will come back one day, so the trial must see what happens then. */
  private async broughtOut(owed: number): Promise<boolean> {
    const { habits, hurried, recording, schedule, consumers } = this.trial;
    // What no running consumer holds comes back by the broker's own timer.
    if (owed > this.ledger.inHand) return false;
    const quiet = quietMs(habits);
    const wantsAck = recording || schedule.armed;
    if (this.restartedAt >= this.ledger.disturbedAt && !wantsAck) return this.calm(quiet);
    const impatient = habits.acks === 'late' && hurried && !wantsAck;
    // One that usually acks at once may be waiting to retry, and a restart would hide what the retry does.
    const patienceMs = habits.acks === 'late' ? ACK_TIMER_MS : this.trial.scenario.patience + quiet;
    if (!(await this.calm(impatient ? quiet : patienceMs))) return false;
    if (recording || this.restartedAt >= this.ledger.disturbedAt) return true;
    this.cutShort ||= impatient;
    await consumers.restart();
    this.restartedAt = this.ledger.disturbedAt;
    return false;
  }
}
