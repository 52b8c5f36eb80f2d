// From a scenario's trials to its verdict, and from a run's scenarios to its exit code.
import type { Anomaly, Explanation, RunResult, ScenarioResult, TrialResult, Verdict } from '../history/result.ts';

type Expectation = ScenarioResult['expect'];
/** `unsure`: it is inconclusive, or failed as expected while a planned fault did not fire. */
type Standing = 'expected' | 'unsure' | 'unexpected';

function verdictOf(trials: TrialResult[]): Verdict {
  if (trials.some(({ verdict }) => verdict === 'fail')) return 'fail';
  return trials.length && trials.every(({ verdict }) => verdict === 'pass') ? 'pass' : 'inconclusive';
}

function standingOf(expect: Expectation, trials: TrialResult[]): Standing {
  const verdict = verdictOf(trials);
  if (verdict === 'inconclusive') return 'unsure';
  const wanted = new Set<string>(expect === 'pass' ? [] : expect);
  const seen = new Set(trials.flatMap(({ anomalies }) => anomalies.map(({ kind }) => kind)));
  if (wanted.size !== seen.size || [...seen].some((kind) => !wanted.has(kind))) return 'unexpected';
  return trials.some(({ doubts }) => doubts.length) ? 'unsure' : 'expected';
}

/** The trials that count, by round. The control belongs to each. */
function roundsOf(trialResults: TrialResult[]): TrialResult[][] {
  const trials = trialResults.filter(({ superseded }) => !superseded);
  const rounds = [...new Set(trials.flatMap(({ round }) => round ?? []))];
  if (!rounds.length) return [trials];
  return rounds.map((round) => trials.filter((trial) => (trial.round ?? round) === round));
}

/** `unfinished` says why trials that were due did not run. */
export function foldTrials(
  expect: Expectation,
  trialResults: TrialResult[],
  unfinished?: string,
): Pick<ScenarioResult, 'verdict' | 'asExpected' | 'reason' | 'rounds'> {
  const rounds = roundsOf(trialResults);
  const verdicts = rounds.map(verdictOf);
  const count = (verdict: Verdict): number => verdicts.filter((each) => each === verdict).length;
  const doubts = [...new Set([...(unfinished ? [unfinished] : []), ...rounds.flat().flatMap((trial) => trial.doubts)])];
  return {
    verdict: count('fail') ? 'fail' : count('inconclusive') || unfinished ? 'inconclusive' : 'pass',
    asExpected: !unfinished && rounds.every((trials) => standingOf(expect, trials) === 'expected'),
    reason: doubts.slice(0, 5).join('\n') || undefined,
    rounds:
      rounds.length > 1 ? { pass: count('pass'), fail: count('fail'), inconclusive: count('inconclusive') } : undefined,
  };
}

/** It reached another verdict than it expects. One that is neither this nor as expected is in doubt. */
export function isUnexpected({ verdict, expect, trialResults }: ScenarioResult): boolean {
  return (
    verdict !== 'inconclusive' && roundsOf(trialResults).some((trials) => standingOf(expect, trials) === 'unexpected')
  );
}

/** The same for findings that are reported as one. */
export function causeKey({ kind, effect, causeId }: Anomaly & Explanation): string {
  return JSON.stringify([kind, effect, causeId]);
}

export function exitCodeOf({ scenarios, partial }: RunResult): 0 | 1 | 3 {
  if (scenarios.some(isUnexpected)) return 1;
  return partial || scenarios.some(({ asExpected }) => !asExpected) ? 3 : 0;
}
