import { expect, test } from 'vitest';
import { causeKey, exitCodeOf, foldTrials } from '../../harness/check/fold.ts';
import type { AnomalyKind, Finding, RunResult, ScenarioResult, TrialResult } from '../../harness/history/result.ts';

type Expectation = ScenarioResult['expect'];

const trial = (more: Partial<TrialResult>) =>
  ({ verdict: 'pass', anomalies: [], doubts: [], round: 1, ...more }) as TrialResult;
const failing = (kinds: AnomalyKind[], more: Partial<TrialResult> = {}) =>
  trial({ verdict: 'fail', anomalies: kinds.map((kind) => ({ kind, detail: '' })), ...more });
const control = trial({ round: undefined });
const pass = trial({});
const unsure = trial({ verdict: 'inconclusive', doubts: ['no probe'] });
const lost = failing(['lost']);

const scenarioOf = (expect: Expectation, trialResults: TrialResult[], unfinished?: string) =>
  ({ expect, trialResults, ...foldTrials(expect, trialResults, unfinished) }) as ScenarioResult;
const exitOf = (scenarios: ScenarioResult[], partial?: true) => exitCodeOf({ scenarios, partial } as RunResult);

test.each<[string, Expectation, TrialResult[], string, number, string?]>([
  ['all pass', 'pass', [control, pass], 'pass', 0],
  ['only a control', 'pass', [control], 'pass', 0],
  ['no trial', 'pass', [], 'inconclusive', 3],
  ['one in doubt', 'pass', [control, pass, unsure], 'inconclusive', 3],
  ['a failure among doubts', 'pass', [pass, unsure, lost], 'fail', 1],
  ['a failing control', 'pass', [{ ...lost, round: undefined }, pass], 'fail', 1],
  ['trials that did not run', 'pass', [control], 'inconclusive', 3, 'interrupted'],
  ['a failure that never got its turn', ['lost'], [control], 'inconclusive', 3, 'interrupted'],
  ['a superseded trial', 'pass', [{ ...unsure, superseded: 'spoiled' }, pass], 'pass', 0],
  ['the expected kinds, over two trials', ['lost', 'duplicate'], [lost, failing(['duplicate'])], 'fail', 0],
  ['a kind too few', ['lost', 'duplicate'], [lost], 'fail', 1],
  ['a kind too many', ['lost'], [failing(['lost', 'stuck'])], 'fail', 1],
  ['another kind', ['lost', 'duplicate'], [failing(['lost', 'stuck'])], 'fail', 1],
  ['a pass where a failure is expected', ['lost'], [control, pass], 'pass', 1],
  ['the expected failure, in doubt', ['lost'], [control, failing(['lost'], { doubts: ['not fired'] })], 'fail', 3],
  ['the expected failure in one round of two', ['lost'], [lost, trial({ round: 2 })], 'fail', 1],
  ['the expected failure, and a round in doubt', ['lost'], [lost, { ...unsure, round: 2 }], 'fail', 3],
])('%s', (_, expectation, trials, verdict, exit, unfinished) => {
  const scenario = scenarioOf(expectation, trials, unfinished);
  expect([scenario.verdict, scenario.asExpected, exitOf([scenario])]).toEqual([verdict, exit === 0, exit]);
});

test('rounds are counted, and doubts become the reason', () => {
  expect(
    foldTrials('pass', [control, pass, { ...lost, round: 2 }, { ...unsure, round: 3 }, trial({ round: 4 })], 'stopped'),
  ).toMatchObject({
    rounds: { pass: 2, fail: 1, inconclusive: 1 },
    reason: 'stopped\nno probe',
  });
  expect(foldTrials('pass', [control, pass])).toEqual({ verdict: 'pass', asExpected: true });
});

test('over several scenarios 1 wins over 3, and 3 over 0; a partial run is never 0', () => {
  const [good, doubtful, bad] = [pass, unsure, lost].map((each) => scenarioOf('pass', [each]));
  expect([exitOf([good!, doubtful!, bad!]), exitOf([good!, doubtful!]), exitOf([good!], true)]).toEqual([1, 3, 3]);
});

test('findings are one only if their kind, effect and cause are', () => {
  const first = { kind: 'lost', effect: 'points', causeId: 'auto-ack' };
  const others = [{}, { messageId: 'b' }, { kind: 'stuck' }, { effect: 'email' }, { causeId: 'given-up' }];
  expect(new Set(others.map((other) => causeKey({ ...first, ...other } as Finding))).size).toBe(4);
});
