import { plural } from '../history/describe.ts';
import type { ExpectedEffect } from '../history/events.ts';
import type { Anomaly, AnomalyKind } from '../history/result.ts';
import type { Account, Ledger } from './ledger.ts';
import {
  allFaultsFired,
  hasAllEffects,
  isDue,
  isForbidden,
  isWhole,
  lacks,
  leastDue,
  loops,
  ranToItsEnd,
  wasRead,
} from './standing.ts';

const MOST_OF_A_KIND = 100;

const FATES = {
  lost: 'the broker neither owes the message nor dead-lettered it',
  stuck: 'the broker still owes the message, but nothing handled it in time',
  'dead-lettered': 'the message was dead-lettered',
};

export interface Survey {
  anomalies: Anomaly[];
  /** Messages that the broker still owed when the trial ended before their deadline. */
  undecided: number;
}

export function findAnomalies(ledger: Ledger): Survey {
  const { header, accounts, landings } = ledger;
  const survey: Survey = { anomalies: [], undecided: 0 };
  const found = new Map<string, number>();
  const report = (
    kind: AnomalyKind,
    effect: string | undefined,
    messageId: string | undefined,
    detail: string,
  ): void => {
    const group = `${kind} ${effect}`;
    const count = (found.get(group) ?? 0) + 1;
    found.set(group, count);
    if (count <= MOST_OF_A_KIND) survey.anomalies.push({ kind, effect, messageId, detail });
  };

  let anyLoop = false;
  for (const account of accounts.all) {
    if (!loops(account, ledger)) continue;
    anyLoop = true;
    const detail = `it was delivered ${account.deliveries} times, and the limit is ${header.maxDeliveries}`;
    report('poison-loop', undefined, account.id, detail);
  }

  const whole = isWhole(ledger);
  /** What became of a message that lacks an effect, where that is an anomaly and can be told. */
  const fateOf = (account: Account): keyof typeof FATES | undefined => {
    if (account.deadLettered) return account.poison || header.allowDeadLetters ? undefined : 'dead-lettered';
    if (!whole) return undefined;
    if (!account.owed) return 'lost';
    if (anyLoop) return undefined;
    if (ledger.end === 'deadline') return 'stuck';
    survey.undecided++;
    return undefined;
  };

  for (const account of accounts.all) {
    const fate = isDue(account, ledger) && !hasAllEffects(account, ledger) ? fateOf(account) : undefined;
    if (fate && account.poison) report(fate, undefined, account.id, `it is poison, and ${FATES[fate]}`);
    for (const landing of landings) {
      const { effect } = landing;
      const { name, times } = effect;
      const count = landing.counts[account.place]!;
      if (isForbidden(account)) {
        const why = account.unwanted ? 'that the consumer must not receive' : 'whose publish failed';
        if (count !== 0) report('phantom', name, account.id, `${name} happened for a message ${why}`);
      } else if (times !== 'at-least-once' && count > times) {
        report('duplicate', name, account.id, tally(effect, count));
      } else if (fate && !account.poison && lacks(account, landing) && wasRead(ledger, name)) {
        report(fate, name, account.id, `${tally(effect, count)}; ${FATES[fate]}`);
      }
    }
  }

  for (const { effect, order, strangers } of landings) {
    const { name } = effect;
    for (const id of strangers) report('phantom', name, id, `${name} happened for an id that was never published`);
    for (const [late, early] of overtaken(order)) {
      report('reordered', name, late.id, `${name} of message ${late.seq} came after that of message ${early.seq}`);
    }
  }

  // An assertion about the outcome says nothing of a trial that was broken off, or that went without its fault.
  const assertions = [
    ...(ranToItsEnd(ledger) ? ledger.falseInvariants : []),
    ...(whole && allFaultsFired(ledger) ? ledger.observations.map((each) => each.violation()) : []),
  ];
  for (const detail of assertions) if (detail !== undefined) report('invariant', undefined, undefined, detail);
  return survey;
}

function tally(effect: ExpectedEffect, count: number): string {
  if (count === 0) return `${effect.name} never happened`;
  const due = leastDue(effect);
  return `${effect.name} happened ${plural(count, 'time')}, and ${due} ${due === 1 ? 'was' : 'were'} due`;
}

/** Each message whose effect came after that of a later one of its key, with that one. No key is one key. */
function* overtaken(order: Account[]): Generator<[Account, Account]> {
  const furthest = new Map<string | undefined, Account>();
  for (const account of order) {
    const ahead = furthest.get(account.key);
    if (ahead && ahead.seq > account.seq) yield [account, ahead];
    else furthest.set(account.key, account);
  }
}
