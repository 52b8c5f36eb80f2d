// Compares a result with an earlier one.
import { causeKey } from '../harness/check/fold.ts';
import { formatDuration } from '../harness/history/describe.ts';
import type { RunResult, ScenarioResult } from '../harness/history/result.ts';
import { outcomeOf, describeRounds, type Status, statusOf } from './wording.ts';

/** Recovery is slower only past both, so that the noise of a shared machine is no news. */
const SLOWER_FACTOR = 1.5;
const SLOWER_MS = 500;

const KINDS = {
  'newly failing': 'unexpected',
  'newly inconclusive': 'inconclusive',
  flaky: 'inconclusive',
  'slower to recover': 'inconclusive',
  'no longer run': 'not-run',
  mended: 'passed',
} as const;

export interface Change {
  kind: keyof typeof KINDS;
  /** How to show it. */
  status: Status;
  scenario: ScenarioResult;
  detail: string;
}

/** The most pressing first. */
export function compare(baseline: RunResult, result: RunResult): Change[] {
  const unmatched = [...baseline.scenarios];
  const changes: Change[] = [];
  for (const scenario of result.scenarios) {
    const index = unmatched.findIndex(({ name, broker }) => name === scenario.name && broker === scenario.broker);
    const [before] = index < 0 ? [] : unmatched.splice(index, 1);
    for (const [kind, detail] of changesOf(before, scenario))
      changes.push({ kind, status: KINDS[kind], scenario, detail });
  }
  // A shard, or a run that was interrupted, lacks scenarios for a reason of its own.
  for (const scenario of result.shard || result.partial ? [] : unmatched) {
    changes.push({ kind: 'no longer run', status: 'not-run', scenario, detail: `was ${outcomeOf(scenario)}` });
  }
  const order = Object.keys(KINDS);
  return changes.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

function* changesOf(before: ScenarioResult | undefined, now: ScenarioResult): Generator<[Change['kind'], string]> {
  const detail = `${before ? `was ${outcomeOf(before)}` : 'new'}; now ${outcomeOf(now)}`;
  const failedBefore = before !== undefined && statusOf(before) === 'unexpected';
  if (statusOf(now) === 'unexpected' && (!failedBefore || hasNewCause(before, now))) yield ['newly failing', detail];
  if (now.verdict === 'inconclusive' && before?.verdict !== 'inconclusive') yield ['newly inconclusive', detail];
  if (now.asExpected && before?.asExpected === false) yield ['mended', detail];

  if (Object.values(now.rounds ?? {}).filter((count) => count > 0).length > 1) yield ['flaky', describeRounds(now)!];
  else if (now.trialResults.some(({ superseded }) => superseded === 'spoiled'))
    yield ['flaky', 'a trial had to be run again'];

  const [was, is] = [before && recoveryOf(before), recoveryOf(now)];
  if (was !== undefined && is !== undefined && is > was * SLOWER_FACTOR && is > was + SLOWER_MS) {
    yield ['slower to recover', `was ${formatDuration(was)}; now ${formatDuration(is)}`];
  }
}

function hasNewCause(before: ScenarioResult, now: ScenarioResult): boolean {
  const known = before.anomalies.map(causeKey);
  return now.anomalies.some((finding) => !known.includes(causeKey(finding)));
}

/** The median over its trials. */
function recoveryOf({ trialResults }: ScenarioResult): number | undefined {
  const times = trialResults.flatMap(({ recoveryMs, superseded }) => (superseded ? [] : (recoveryMs ?? [])));
  return times.sort((a, b) => a - b)[Math.floor(times.length / 2)];
}
