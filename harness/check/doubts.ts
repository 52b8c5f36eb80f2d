// A verdict has to be earned: these are the reasons why a history without anomalies is still no pass.
import { describeFault, plural } from '../history/describe.ts';
import type { Survey } from './anomalies.ts';
import type { Account, Ledger } from './ledger.ts';
import { hasAllEffects, hasAnyEffect, isForbidden, lacks, wasRead } from './standing.ts';

export function findDoubts(ledger: Ledger, survey: Survey): string[] {
  const doubts = [...ledger.troubles, ...faultDoubts(ledger), ...endDoubts(ledger, survey)];
  // What a history that was broken off lacks besides is only noise.
  if (ledger.end === undefined || ledger.end === 'stopped') return doubts;
  doubts.push(...readDoubts(ledger), ...coverageDoubts(ledger, survey));
  const wouldPass = doubts.length === 0 && survey.anomalies.length === 0;
  if (wouldPass && !ledger.header.control && !some(ledger, (each) => each.probe && isHandled(each, ledger))) {
    doubts.push('no probe message was handled after the faults, so nothing shows that the consumer still works');
  }
  return doubts;
}

/** The effects that a control shows to be missing, or that its failed reads cannot show. */
export function missingInControl(ledger: Ledger): string[] {
  if (!ledger.header.control) return [];
  return ledger.landings
    .filter((landing) => some(ledger, (each) => !each.poison && !each.unwanted && lacks(each, landing)))
    .map(({ effect }) => effect.name);
}

function* faultDoubts({ header, faults }: Ledger): Generator<string> {
  for (const [index, planned] of header.faults.entries()) {
    const event = faults.get(index);
    if (!event) yield `a planned fault did not fire: ${describeFault(planned)}`;
    else if (event.state === 'failed') {
      yield `a fault could not be carried out: ${describeFault(planned)}${event.reason ? `: ${event.reason}` : ''}`;
    }
  }
}

function* endDoubts({ end }: Ledger, { anomalies, undecided }: Survey): Generator<string> {
  if (end === undefined) yield 'the history was cut short: it has no end';
  if (end === 'stopped') yield 'the trial was broken off';
  if (end === 'poison-loop' && !anomalies.some(({ kind }) => kind === 'poison-loop')) {
    yield 'the trial was ended for a poison loop, but faults may explain the deliveries';
  }
  if (undecided > 0)
    yield `the trial ended before its deadline, with ${plural(undecided, 'message')} owed and not handled`;
}

function* readDoubts(ledger: Ledger): Generator<string> {
  for (const effect of [...ledger.header.effects.map(({ name }) => name), undefined]) {
    if (wasRead(ledger, effect)) continue;
    const error = ledger.reads.get(effect);
    yield `the final read of ${effect ?? 'the broker'} ${error === undefined ? 'is missing' : `failed: ${error}`}`;
  }
}

function* coverageDoubts(ledger: Ledger, { anomalies }: Survey): Generator<string> {
  if (ledger.header.effects.length === 0) yield 'the scenario names no effect, so nothing could be checked';
  if (!some(ledger, ({ publish }) => publish === 'confirmed')) yield 'no message was confirmed to the producer';

  if (some(ledger, (each) => each.deliveries === 0 && hasAnyEffect(each, ledger) && !isForbidden(each))) {
    yield 'an effect appeared for a message that no tap saw delivered: the consumer goes around the tap, or the effect is not its work';
  } else if (!some(ledger, ({ deliveries }) => deliveries > 0)) {
    // Every message may truly be gone before its delivery; the control has shown that the consumer crosses the tap.
    const explained = !ledger.header.control && anomalies.some(({ kind }) => NEVER_HANDLED.includes(kind));
    if (!explained) yield 'no delivery was seen at a tap: the consumer never connected, or reads another source';
  }

  for (const name of missingInControl(ledger).filter((effect) => wasRead(ledger, effect))) {
    yield `the effect "${name}" did not appear in full even without a fault, so the mistake may be the scenario's`;
  }
}

const NEVER_HANDLED = ['lost', 'stuck', 'dead-lettered'];

function isHandled(account: Account, ledger: Ledger): boolean {
  return account.deliveries > 0 && hasAllEffects(account, ledger);
}

function some({ accounts }: Ledger, test: (account: Account) => boolean): boolean {
  return accounts.all.some(test);
}
