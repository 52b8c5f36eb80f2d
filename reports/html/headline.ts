import { plural } from '../../harness/history/describe.ts';
import type { AnomalyKind, RunResult, ScenarioResult } from '../../harness/history/result.ts';
import { kindsOf, statusOf } from '../wording.ts';
import { decisiveTrials } from './evidence.ts';

const CAN: Record<AnomalyKind, string> = {
  lost: 'lose a message',
  duplicate: 'apply an effect twice',
  stuck: 'leave a message stuck',
  'dead-lettered': 'dead-letter a good message',
  'poison-loop': 'loop on one message',
  phantom: 'apply an effect that it should not',
  reordered: 'apply effects out of order',
  invariant: "break the scenario's assertion",
};

/** The verdict in one sentence. */
export function headlineOf({ scenarios, partial }: RunResult): string {
  const [first] = scenarios;
  if (!first) return 'No scenario was run.';
  if (partial && scenarios.every(({ asExpected }) => asExpected)) return 'No verdict: a part of this run is missing.';
  if (scenarios.length === 1) return headlineOfOne(first);
  const count = (...statuses: string[]): number => scenarios.filter((each) => statuses.includes(statusOf(each))).length;
  const [unexpected, undecided] = [count('unexpected'), count('inconclusive', 'not-run')];
  if (unexpected > 0) return `${unexpected} of ${scenarios.length} scenarios did not end as expected.`;
  if (undecided > 0) return `${undecided} of ${scenarios.length} scenarios reached no verdict.`;
  return `All ${scenarios.length} scenarios ended as expected.`;
}

function headlineOfOne(scenario: ScenarioResult): string {
  if (scenario.verdict === 'inconclusive')
    return 'No verdict: this run shows neither a failure nor that there is none.';
  const trials = decisiveTrials(scenario);
  const count = scenario.search?.trials ?? trials.length;
  if (scenario.verdict === 'pass') {
    const surprise = scenario.asExpected ? '' : ', although a failure was expected';
    return `Every message had its effects as often as it should, in ${plural(count, 'trial')}${surprise}.`;
  }
  const can = kindsOf(scenario.anomalies)
    .map((kind) => CAN[kind])
    .join(' and ');
  const failed = trials.filter(({ verdict }) => verdict === 'fail').length;
  return `This consumer can ${can}${count > 1 && !scenario.search ? `: it did in ${failed} of ${count} trials` : ''}.`;
}
