// From trials to the words of a cell: which kind of fault they met, and what was observed.
import { linkOf } from '../../harness/history/describe.ts';
import type { PlannedFault } from '../../harness/history/events.ts';
import type { AnomalyKind, Finding, ScenarioResult, Sweep, TrialResult } from '../../harness/history/result.ts';
import { kindsOf, type Status, statusOf } from '../wording.ts';
import type { View } from './view.ts';

export const FAMILIES = [
  'No fault',
  'Crash',
  'Deploy',
  'Failed step',
  'Stall',
  'Published twice',
  'Rebalance',
  'Network',
  'Broker outage',
  'Power loss',
  'Other',
  'Several',
] as const;
export type Family = (typeof FAMILIES)[number];

export const SWEEP_FAMILIES: Record<Sweep, Family> = {
  crash: 'Crash',
  error: 'Failed step',
  stall: 'Stall',
  terminate: 'Deploy',
  twin: 'Published twice',
};

const FAULT_FAMILIES: Record<string, Family> = {
  kill: 'Crash',
  terminate: 'Deploy',
  fail: 'Failed step',
  'restart-database': 'Failed step',
  stall: 'Stall',
  pause: 'Stall',
  hold: 'Stall',
  republish: 'Published twice',
  twin: 'Published twice',
  'add-consumer': 'Rebalance',
  'remove-consumer': 'Rebalance',
  'restart-broker': 'Broker outage',
  'pause-broker': 'Broker outage',
};

function familyOfFault(fault: PlannedFault): Family {
  if (fault.how === 'power-loss') return 'Power loss';
  return FAULT_FAMILIES[fault.do] ?? (linkOf(fault) === undefined ? 'Other' : 'Network');
}

export function familyOf({ cell, faults }: TrialResult): Family {
  if (cell) return SWEEP_FAMILIES[cell.sweep];
  // Beside another fault, a hold only sets the stage.
  const main = faults.filter((fault) => fault.do !== 'hold');
  const families = [...new Set((main.length > 0 ? main : faults).map(familyOfFault))];
  return families.length > 1 ? 'Several' : (families[0] ?? 'No fault');
}

const OBSERVED: Record<AnomalyKind, string> = {
  lost: 'at most once',
  duplicate: 'at least once, duplicates',
  stuck: 'stuck',
  'dead-lettered': 'dead-lettered',
  'poison-loop': 'poison loop',
  phantom: 'phantom effect',
  reordered: 'out of order',
  invariant: 'assertion false',
};

export interface Observed {
  status: Status;
  kinds: AnomalyKind[];
  /** The trial that shows it best. */
  trial: TrialResult;
}

/** `trials` is not empty. */
export function observe(scenario: ScenarioResult, trials: TrialResult[]): Observed {
  const kinds = kindsOf(trials.flatMap(({ anomalies }) => anomalies));
  const failed = trials.find(({ verdict }) => verdict === 'fail');
  if (failed) {
    const expected = kinds.every((kind) => scenario.expect !== 'pass' && scenario.expect.includes(kind));
    return { status: expected && statusOf(scenario) !== 'unexpected' ? 'shown' : 'unexpected', kinds, trial: failed };
  }
  const doubtful = trials.find(({ verdict }) => verdict === 'inconclusive');
  if (doubtful) return { status: 'inconclusive', kinds, trial: doubtful };
  return {
    status: scenario.verdict === 'pass' && !scenario.asExpected ? 'unexpected' : 'passed',
    kinds,
    trial: trials[0]!,
  };
}

/** The finding that tells why these trials failed, where that is certain: it is of one of them, or alone of its kind. */
export function findingOf({ anomalies }: ScenarioResult, trials: TrialResult[]): Finding | undefined {
  const kinds = kindsOf(trials.flatMap((trial) => trial.anomalies));
  const alike = anomalies.filter(({ kind }) => kinds.includes(kind));
  return alike.length === 1 ? alike[0] : alike.find(({ history }) => trials.some((trial) => trial.history === history));
}

/** The guarantee that held, in the usual terms. */
export function semanticsOf(view: View, { status, kinds, trial }: Observed): string {
  if (status === 'inconclusive') return 'inconclusive';
  if (kinds.includes('lost') && kinds.includes('duplicate')) return 'losses and duplicates';
  if (kinds.length > 0) return kinds.map((kind) => OBSERVED[kind]).join('; ');
  const effects = view.evidence.get(trial.history)?.header.effects;
  if (!effects) return 'no anomaly';
  return effects.some(({ times }) => times === 'at-least-once') ? 'at least once' : 'effects exactly once';
}
