// Each sweep turns a step of the handler into fault schedules, or says why it does not apply there.
import { isWork } from '../history/events.ts';
import type { Sweep, SweepCell } from '../history/result.ts';
import type { Written } from '../scenario/schema.ts';
import { ACK_TIMER_MS, quietMs, type Habits } from '../trial/habits.ts';
import type { HandlerStep } from './steps.ts';

interface Try {
  variant: string;
  faults: Written[];
}

export interface SweepTrial {
  cell: SweepCell;
  faults: Written[];
  step: HandlerStep;
}

export interface Recording {
  steps: HandlerStep[];
  position: 'first message' | 'in a batch';
  habits: Habits;
}

const at = (step: HandlerStep, when: 'before' | 'after', action: string): Written => ({ ...step.at(when), do: action });

const around = (step: HandlerStep, action: string): Try[] =>
  (['before', 'after'] as const).map((when) => ({ variant: when, faults: [at(step, when, action)] }));

const NOT_YET = 'the consumer does not have the message yet';

const SWEEP: Record<Sweep, (step: HandlerStep, recording: Recording) => Try[] | string> = {
  crash(step, { steps, position, habits }) {
    const work = steps.filter(isWork);
    if (step !== (work.find(({ commits }) => commits) ?? work[0])) return around(step, 'kill');
    // An ack that is sent on a timer looks safe until the work takes longer than the timer. A cumulative one looks
    // safe until a later message overtakes this one.
    const [wait, ms] =
      position === 'first message' ? ['a long wait', ACK_TIMER_MS] : ['the others went on', 2 * quietMs(habits)];
    const slow = [{ ...at(step, 'before', 'hold'), for: `${Math.ceil(ms)}ms` }, at(step, 'before', 'kill')];
    return [...around(step, 'kill'), { variant: `before, after ${wait}`, faults: slow }];
  },
  error: (step) =>
    isWork(step) && step.kind !== 'output' ? around(step, 'fail') : 'not a call to the database or a service',
  stall(step) {
    if (step.kind === 'deliver') return NOT_YET;
    if (step.alreadyAcked) return 'the message is acknowledged by then, so the broker gives it to nobody else';
    return [{ variant: 'before', faults: [at(step, 'before', 'stall')] }];
  },
  terminate(step) {
    const when = step.kind === 'deliver' ? 'after' : 'before';
    return [{ variant: when, faults: [at(step, when, 'terminate')] }];
  },
  twin(step, { steps, habits }) {
    if (step.kind === 'deliver') return NOT_YET;
    const last = habits.acks === 'late' ? steps.findLast(isWork) : steps.at(-1);
    const afterwards = step === last ? [{ variant: 'afterwards', faults: [at(step, 'after', 'republish')] }] : [];
    return [{ variant: 'while held', faults: [at(step, 'before', 'twin')] }, ...afterwards];
  },
};

/** `rows` are the titles of the steps so far, in order. New ones are added to it. */
export function planSweeps(
  sweeps: Sweep[],
  recording: Recording,
  rows: string[],
): { trials: SweepTrial[]; notApplicable: (SweepCell & { reason: string })[] } {
  const planned: ReturnType<typeof planSweeps> = { trials: [], notApplicable: [] };
  const { position } = recording;
  // With several messages in hand, a step without an id could be any of them's.
  const steps = recording.steps.filter(({ inferred }) => !inferred || position === 'first message');
  for (const { title } of steps) if (!rows.includes(title)) rows.push(title);
  for (const sweep of sweeps) {
    for (const step of steps) {
      const cell = { sweep, step: step.title, row: rows.indexOf(step.title) };
      const tries = SWEEP[sweep](step, recording);
      if (typeof tries === 'string') planned.notApplicable.push({ ...cell, variant: position, reason: tries });
      else
        planned.trials.push(
          ...tries.map(({ variant, faults }) => ({
            cell: { ...cell, variant: `${variant}, ${position}` },
            faults,
            step,
          })),
        );
    }
  }
  return planned;
}
