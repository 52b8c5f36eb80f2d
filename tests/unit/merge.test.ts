import { expect, test } from 'vitest';
import { exitCodeOf, foldTrials } from '../../harness/check/fold.ts';
import { mergeResults } from '../../harness/check/merge.ts';
import type { RunResult, ScenarioResult, TrialResult } from '../../harness/history/result.ts';

const trial = (more: object = {}) =>
  ({ role: 'sweep', verdict: 'pass', anomalies: [], doubts: [], ...more }) as TrialResult;
const control = trial({ role: 'control' });
const lost = trial({ verdict: 'fail', anomalies: [{ kind: 'lost' }] });

function share(trialResults: TrialResult[], more: Partial<ScenarioResult> = {}): ScenarioResult {
  const folded = foldTrials('pass', trialResults, more.unfinished);
  const lists = { anomalies: [], notApplicable: [], limits: [] };
  return { name: 'a', expect: 'pass', durationMs: 1, ...lists, trialResults, ...folded, ...more } as ScenarioResult;
}

function result(scenarios: ScenarioResult[], more: Partial<RunResult> = {}): RunResult {
  return { version: 1, startedAt: '2', durationMs: 1, runtime: 'native', seed: 1, versions: {}, scenarios, ...more };
}

function shard(index: number, of: number, scenario: ScenarioResult, more: Partial<RunResult> = {}): RunResult {
  return result([scenario], { shard: { index, of, selection: 'same', places: [0] }, ...more });
}

const passed = share([control, trial()]);
const brokenOff = share([control], { unfinished: 'interrupted' });

test.each<[string, RunResult[], string[], number]>([
  ['shards that pass', [shard(2, 2, passed), shard(1, 2, passed)], ['pass'], 0],
  ['a failure in the last shard', [shard(1, 2, passed), shard(2, 2, share([lost]))], ['fail'], 1],
  ['a share that was broken off', [shard(1, 2, passed), shard(2, 2, brokenOff)], ['inconclusive'], 3],
  ['a shard that was interrupted', [shard(1, 2, passed), shard(2, 2, passed, { partial: true })], ['pass'], 3],
  ['a sweep without one of its shards', [shard(1, 2, passed)], ['inconclusive'], 3],
  ['a schedule, and a missing shard', [shard(2, 2, share([control, trial({ role: 'schedule' })]))], ['pass'], 3],
  ['an earlier merge that lacked a shard', [result([passed], { missingShards: ['1/2'] })], ['pass'], 3],
  ['runs that pass', [result([passed]), result([passed])], ['pass', 'pass'], 0],
  ['another run, after the shards', [result([share([lost])]), shard(1, 1, passed)], ['pass', 'fail'], 1],
])('%s', (_, results, verdicts, exit) => {
  const merged = mergeResults(results);
  expect([merged.scenarios.map(({ verdict }) => verdict), exitCodeOf(merged)]).toEqual([verdicts, exit]);
});

test('shards that are not of one run are refused', () => {
  const [first, second] = [shard(1, 2, passed), shard(2, 2, passed)];
  const stranger = { ...second, shard: { ...second.shard!, selection: 'other' } };
  expect(() => mergeResults([first, second, first])).toThrow('Shard 1/2 is given twice');
  expect(() => mergeResults([first, shard(2, 3, passed)])).toThrow('of different runs');
  expect(() => mergeResults([first, stranger])).toThrow('of different runs');
});

test('what the shards say besides is put together', () => {
  const finding = (causeId: string, trials: number) => ({ kind: 'lost', causeId, trials });
  const cell = (step: string) => ({ sweep: 'error', step });
  const one = { anomalies: [finding('x', 1)], notApplicable: [cell('ack')], limits: ['p'], notRun: true };
  const other = {
    anomalies: [finding('x', 2), finding('y', 1)],
    notApplicable: [cell('ack'), cell('deliver')],
    limits: ['p', 'q'],
    durationMs: 5,
  };
  const unfinished = 'A share of its sweep is missing: shard 3/4, 4/4.';
  expect(
    mergeResults([
      shard(2, 4, share([lost], other as ScenarioResult), { seed: 2, versions: { nats: '2', redis: '8' } }),
      shard(1, 4, share([control], one as ScenarioResult), { startedAt: '1', durationMs: 9, versions: { nats: '1' } }),
    ]),
  ).toEqual({
    ...result([], { startedAt: '1', durationMs: 9, seed: 2, versions: { nats: '2, 1', redis: '8' } }),
    parts: [2, 1].map((seed) => ({ runtime: 'native', seed })),
    partial: true,
    missingShards: ['3/4', '4/4'],
    scenarios: [
      { ...share([control, lost], { unfinished }), ...other, trials: 2, anomalies: [finding('x', 3), finding('y', 1)] },
    ],
  });
  const whole = mergeResults([shard(1, 1, share([], { notRun: true }))]);
  expect(whole).toMatchObject({ partial: undefined, missingShards: undefined, scenarios: [{ notRun: true }] });
});
