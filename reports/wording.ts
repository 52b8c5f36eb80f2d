// What every format says of a result, so that they all say the same.
import { join } from 'node:path';
import { isUnexpected } from '../harness/check/fold.ts';
import { plural } from '../harness/history/describe.ts';
import type {
  Anomaly,
  AnomalyKind,
  Explanation,
  Finding,
  Judgement,
  RunResult,
  ScenarioResult,
} from '../harness/history/result.ts';
import { shellWord } from './text.ts';

/** `shown` is a failure that the scenario sets out to show; `unexpected` is any verdict other than the one it expects. */
export type Status = 'passed' | 'shown' | 'unexpected' | 'inconclusive' | 'not-run';

export const STATUS: Record<Status, { mark: string; words: string }> = {
  unexpected: { mark: '✗', words: 'not as expected' },
  inconclusive: { mark: '?', words: 'inconclusive' },
  'not-run': { mark: '–', words: 'not run' },
  shown: { mark: '◆', words: 'failed as expected' },
  passed: { mark: '✓', words: 'passed' },
};

export function statusOf(scenario: ScenarioResult): Status {
  if (scenario.asExpected) return scenario.verdict === 'pass' ? 'passed' : 'shown';
  if (isUnexpected(scenario)) return 'unexpected';
  return scenario.notRun ? 'not-run' : 'inconclusive';
}

/** Without the broker at its end, for where the broker is shown anyway. */
export function nameOf({ name, broker }: ScenarioResult): string {
  return name.endsWith(` (${broker})`) ? name.slice(0, -` (${broker})`.length) : name;
}

export function kindsOf(anomalies: Anomaly[]): AnomalyKind[] {
  return [...new Set(anomalies.map(({ kind }) => kind))];
}

/** "fail: duplicate, as expected". */
export function outcomeOf(scenario: ScenarioResult): string {
  const { verdict, expect, anomalies, asExpected, notRun } = scenario;
  if (verdict === 'inconclusive') return notRun ? 'not run' : 'inconclusive';
  const seen = verdict === 'pass' ? 'pass' : `fail: ${kindsOf(anomalies).join(', ')}`;
  if (expect === 'pass') return seen;
  if (asExpected) return `${seen}, as expected`;
  return `${seen}, but ${isUnexpected(scenario) ? `expected ${expect.join(', ')}` : 'in doubt'}`;
}

/** "lost (points): acknowledged before the effect". */
export function titleOf({ kind, effect, title }: Anomaly & Explanation): string {
  return `${kind}${effect ? ` (${effect})` : ''}${title ? `: ${title}` : ''}`;
}

export function reproCommand({ repro }: Finding, outDir: string): string {
  return `ackproof run ${shellWord(join(outDir, repro))}`;
}

/** "5 scenarios: 1 not as expected, 4 passed". */
export function tallyOf({ scenarios }: RunResult): string {
  const parts = Object.entries(STATUS).flatMap(([status, { words }]) => {
    const count = scenarios.filter((scenario) => statusOf(scenario) === status).length;
    return count > 0 ? `${count} ${words}` : [];
  });
  return `${plural(scenarios.length, 'scenario')}${parts.length > 0 ? `: ${parts.join(', ')}` : ''}`;
}

export function describeRounds({ rounds }: ScenarioResult): string | undefined {
  if (!rounds) return undefined;
  const total = rounds.pass + rounds.fail + rounds.inconclusive;
  const parts = Object.entries(rounds).flatMap(([verdict, count]) => (count > 0 ? `${verdict} in ${count}` : []));
  return `${parts.join(', ')} of ${plural(total, 'round')}`;
}

export function describeCounts(counts: Judgement['counts']): string {
  return [
    plural(counts.messages, 'message'),
    `${counts.confirmed} confirmed`,
    plural(counts.deliveries, 'delivery', 'deliveries'),
    plural(counts.redeliveries, 'redelivery', 'redeliveries'),
    plural(counts.deadLetters, 'dead letter'),
  ].join(', ');
}

/** Why the result is partial, if it is. */
export function partialNotice({ partial, missingShards }: RunResult): string | undefined {
  if (missingShards) return `These results are not complete: shard ${missingShards.join(', ')} is missing.`;
  return partial && 'The run was interrupted: these are the results so far.';
}

/** A merged result may have several of each. */
export function settingOf(result: RunResult, setting: 'runtime' | 'seed'): string {
  return [...new Set((result.parts ?? [result]).map((part) => part[setting]))].join(', ');
}
