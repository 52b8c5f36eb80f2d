import type { StepName, Trigger } from '../../faults/fault.ts';
import type { StepKind } from '../../history/events.ts';

/** The points at which a step can be caught: with its frame or its reply's held, or just passed on. */
export type Moment = 'request' | 'request-passed' | 'reply' | 'reply-passed';

export interface Named {
  kind: StepKind;
  label: string;
  commits?: boolean;
}

function isNamed(name: StepName, step: Named): boolean {
  if (name === 'db.commit') return step.kind === 'db.statement' && step.commits === true;
  return step.kind === (name === 'confirm' ? 'publish' : name);
}

/** Whether the trigger names this step, leaving aside whose and which one it is. */
export function names(trigger: Trigger, step: Named): boolean {
  const name = trigger.before ?? trigger.after;
  return name !== undefined && isNamed(name, step) && step.label.includes(trigger.match ?? '');
}

export function momentOf(trigger: Trigger, answered: boolean): Moment {
  if (trigger.before) return trigger.before === 'confirm' ? 'reply' : 'request';
  if (trigger.after === 'confirm') return 'reply-passed';
  return answered ? 'reply' : 'request-passed';
}
