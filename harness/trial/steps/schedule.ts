import { faultOf, type FaultSettings } from '../../faults/registry.ts';
import type { Held, Stage } from '../../faults/stage.ts';
import { pause } from '../../waiting.ts';
import type { Recorder } from '../recorder.ts';
import type { SeenStep } from './client.ts';

export interface Scheduled {
  index: number;
  settings: FaultSettings;
  /** `missed`: it is over, and had no effect. */
  state: 'armed' | 'active' | 'over' | 'missed';
  /** How many steps its trigger has named so far. */
  matches: number;
}

/** Carries out a trial's faults, each once, and heals them. */
export class Schedule {
  readonly faults: Scheduled[];
  private readonly running = new Set<Promise<void>>();
  private disarmed = false;

  constructor(
    faults: FaultSettings[],
    private readonly stage: Stage,
    private readonly recorder: Recorder,
    private readonly breakOff: (reason: string) => void,
  ) {
    this.faults = faults.map((settings, index) => ({ index, settings, state: 'armed', matches: 0 }));
  }

  /** A fault is in force, or one is waiting for its time. */
  get busy(): boolean {
    return this.running.size > 0 || this.inForce;
  }

  get inForce(): boolean {
    return this.faults.some(({ state }) => state === 'active');
  }

  get armed(): boolean {
    return this.faults.some(({ state }) => state === 'armed');
  }

  /** The places in the schedule of those that did not fire, or had no effect. */
  get unfired(): number[] {
    return this.faults.filter(({ state }) => state === 'armed' || state === 'missed').map(({ index }) => index);
  }

  startClock(): void {
    for (const fault of this.faults) {
      const { time } = fault.settings;
      if (time !== undefined) this.track(pause(time, this.stage.stopped).then(() => this.fire(fault)));
    }
  }

  /** Resolves when the fault has struck, and the step may go on. It is healed in the background. */
  async fire(fault: Scheduled, at?: { held: Held; step: SeenStep }): Promise<void> {
    if (this.disarmed || this.stage.stopped.aborted) return void (fault.state = 'over');
    fault.state = 'active';
    const struck = this.strike(fault, at);
    this.track(struck);
    await struck;
  }

  /** No further fault fires. */
  disarm(): void {
    this.disarmed = true;
  }

  async healed(): Promise<void> {
    while (this.running.size) await Promise.all(this.running);
  }

  private async strike(fault: Scheduled, at?: { held: Held; step: SeenStep }): Promise<void> {
    const { index, settings } = fault;
    const fail = (error: unknown): void => {
      const reason = (error as Error).message;
      fault.state = 'over';
      this.recorder.record({ type: 'fault', fault: index, state: 'failed', reason });
      this.breakOff(`the fault "${settings.do}" could not be carried out: ${reason}`);
    };
    this.recorder.record({
      type: 'fault',
      fault: index,
      state: 'fired',
      step: at?.step.number,
      target: at?.step.client.name,
    });
    const struck = await Promise.resolve()
      .then(() => faultOf(settings).strike(this.stage, settings, at?.held))
      .catch(fail);
    if (!struck) return;
    const heal = async (): Promise<void> => {
      if (struck.heal) await pause(settings.for ?? 0, this.stage.stopped).then(struck.heal);
      const reason = struck.missed?.();
      const state = reason ? 'failed' : 'healed';
      this.recorder.record({ type: 'fault', fault: index, state, target: struck.target, reason });
      fault.state = reason ? 'missed' : 'over';
    };
    this.track(heal().catch(fail));
  }

  private track(work: Promise<void>): void {
    const tracked = work.finally(() => this.running.delete(tracked));
    this.running.add(tracked);
  }
}
