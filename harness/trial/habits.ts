import { isWork, type HistoryEvent, type StepEvent } from '../history/events.ts';

/** How the consumer handled the control's message. Later trials size their waits by it. */
export interface Habits {
  steps: number;
  /** From its start until it had subscribed. */
  startMs: number;
  /** The longest time between two steps of its work. */
  gapMs: number;
  /** `last`: right after all its work. `late`: on a timer, or not yet when the control ended. */
  acks: 'last' | 'early' | 'late';
}

export const UNKNOWN_HABITS: Habits = { steps: 0, startMs: 0, gapMs: 100, acks: 'late' };

/** Longer than the 5 s at which Kafka clients commit by default. */
export const ACK_TIMER_MS = 6500;
const PROMPT_MS = 1000;

export function habitsOf(events: HistoryEvent[]): Habits {
  const steps = events.filter(
    (event): event is StepEvent & HistoryEvent =>
      event.type === 'step' && event.kind !== 'publish' && event.ids.length > 0 && !(event.inferred && !event.commits),
  );
  const lastWork = steps.findLastIndex(isWork);
  const ack = steps.findIndex(({ kind, facts }) => kind === 'ack' || facts?.autoAck);
  const gaps = steps.slice(1, lastWork + 1).map((step, index) => step.t - steps[index]!.t);
  const ackDelay = ack === -1 ? Infinity : steps[ack]!.t - (steps[lastWork]?.t ?? 0);
  const acks = ackDelay > PROMPT_MS ? 'late' : ack < lastWork ? 'early' : 'last';
  const when = (state: string): number =>
    events.findLast((event) => event.type === 'process' && event.state === state)?.t ?? 0;
  return {
    steps: steps.length,
    startMs: when('subscribed') - when('started'),
    gapMs: Math.max(0, ...gaps, acks === 'last' ? ackDelay : 0),
    acks,
  };
}

/** A consumer that has shown no step for this long is taken to have none left to show. */
export const quietMs = ({ gapMs }: Habits): number => 2 * gapMs + 40;
