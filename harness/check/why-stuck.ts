import type { CauseId } from './causes.ts';
import { breaksLink, type Life, only, strikesBroker } from './life.ts';

export function whyStuck(life: Life): CauseId {
  const deliveries = only('step', life.all).filter(({ kind, withheld }) => kind === 'deliver' && !withheld);
  const severed = life.faults.findLast(
    (fault) => strikesBroker(fault) || breaksLink(fault, 'broker') || fault.planned.do.startsWith('delete'),
  );
  // What was on its way may still arrive while the fault is being carried out.
  const over = only('fault', life.all).findLast(({ fault }) => fault === severed?.event.fault);
  if (over && !deliveries.some((delivery) => life.isBefore(over, delivery))) return 'not-reconnecting';

  const last = life.attempts.at(-1);
  if (!last) return 'not-receiving';
  const exit = life.exitOf(last.delivery.by);
  const handedBack = last.steps.some(({ kind }) => kind === 'reject');
  if (life.attempts.length > 2 && (handedBack || (exit && !exit.endedBy))) return 'keeps-failing';
  if (exit) return 'never-reclaimed';
  return handedBack ? 'not-receiving' : 'left-unacked';
}
