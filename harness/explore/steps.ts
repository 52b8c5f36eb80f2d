// The steps of handling one message, taken from a history and named so that a fault can find them again.
import type { StepName, Trigger } from '../faults/fault.ts';
import type { HistoryEvent, StepEvent } from '../history/events.ts';
import { names } from '../trial/steps/trigger.ts';

export interface HandlerStep extends StepEvent {
  /** In the user's terms, and different for each step of the message. */
  title: string;
  /** The broker had the ack by then, or wanted none. */
  alreadyAcked: boolean;
  at: (when: 'before' | 'after') => Trigger;
}

/** Health checks and a pool's chatter carry no id, so they look like part of whatever message is in hand. */
function isBackground(step: StepEvent, index: number, own: StepEvent[], idle: Set<string>): boolean {
  if (!step.inferred || step.commits) return false;
  const afterTheWork = !own.slice(index).some((later) => !later.inferred || later.commits);
  if (afterTheWork || step.facts?.begins) return afterTheWork;
  return idle.has(step.label) || own.findIndex(({ label }) => label === step.label) < index;
}

export function handlerSteps(events: HistoryEvent[], seq: number): HandlerStep[] {
  const message = events.find((event) => event.type === 'message' && event.seq === seq);
  const all = events.filter((event) => event.type === 'step' && event.by.startsWith('consumer')) as StepEvent[];
  const idle = new Set(all.filter(({ ids }) => !ids.length).map(({ label }) => label));
  const own = all.filter(({ ids }) => message?.type === 'message' && ids.includes(message.id));
  return own.flatMap((step, index) => {
    if (isBackground(step, index, own, idle)) return [];
    // Names of queues and topics are generated for each trial, and would not match in the next.
    const onBroker = ['deliver', 'ack', 'reject', 'output'].includes(step.kind);
    const name: StepName = step.kind;
    const match = onBroker || !step.label ? undefined : step.label;
    const earlier = own.slice(0, index);
    // Whether a cumulative ack covers a message once more is a matter of timing.
    if (step.kind === 'ack' && earlier.some(({ kind, withheld }) => kind === 'ack' && !withheld)) return [];
    const nth = 1 + earlier.filter((other) => names({ before: name, match }, other)).length;
    const title = `${match ?? name}${nth > 1 ? ` (${nth})` : ''}`;
    const alreadyAcked = earlier.some(({ kind, facts, withheld }) => !withheld && (kind === 'ack' || facts?.autoAck));
    const at = (when: 'before' | 'after'): Trigger => ({
      [when]: name,
      message: seq,
      match,
      nth: nth > 1 ? nth : undefined,
    });
    return [{ ...step, title, alreadyAcked, at }];
  });
}
