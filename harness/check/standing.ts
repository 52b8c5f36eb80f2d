// Questions that both the anomalies and the doubts ask of a ledger.
import type { ExpectedEffect } from '../history/events.ts';
import type { Account, Landing, Ledger } from './ledger.ts';

export function leastDue({ times }: ExpectedEffect): number {
  return times === 'at-least-once' ? 1 : times;
}

export function hasAnyEffect({ place }: Account, { landings }: Ledger): boolean {
  return landings.some(({ counts }) => counts[place] !== 0);
}

export function lacks({ place }: Account, { effect, counts }: Landing): boolean {
  return counts[place]! < leastDue(effect);
}

export function hasAllEffects(account: Account, { landings }: Ledger): boolean {
  return !landings.some((landing) => lacks(account, landing));
}

/** No effect may come of it. */
export function isForbidden(account: Account): boolean {
  return account.unwanted || account.publish === 'failed';
}

/** It has to be seen through. An unknown message may come to nothing, but not to a part of its effects. */
export function isDue(account: Account, ledger: Ledger): boolean {
  return !isForbidden(account) && (account.publish === 'confirmed' || hasAnyEffect(account, ledger));
}

/** The final read of an effect, or with undefined of the broker, was done and did not fail. */
export function wasRead({ reads }: Ledger, effect: string | undefined): boolean {
  return reads.has(effect) && reads.get(effect) === undefined;
}

export function ranToItsEnd({ end, troubles }: Ledger): boolean {
  return end !== undefined && end !== 'stopped' && troubles.size === 0;
}

/** Only on a whole history does the absence of something prove anything. */
export function isWhole(ledger: Ledger): boolean {
  const { effects } = ledger.header;
  return ranToItsEnd(ledger) && wasRead(ledger, undefined) && effects.every(({ name }) => wasRead(ledger, name));
}

export function allFaultsFired({ header, faults }: Ledger): boolean {
  return header.faults.every((_, index) => faults.get(index)?.state === 'fired');
}

export function loops(account: Account, { header, upsets }: Ledger): boolean {
  return account.calmDeliveries > header.maxDeliveries + upsets;
}
