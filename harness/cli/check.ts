import { formatJudgement } from '../../reports/terminal.ts';
import { checkHistory, explainStored } from '../check/stored.ts';

const EXPLAINED = 10;

/** A history has no expectation, so the exit code is that of a scenario which expects a pass. */
export async function check(history: string): Promise<number> {
  const judgement = await checkHistory(history);
  console.log(formatJudgement(judgement, await explainStored(history, judgement.anomalies.slice(0, EXPLAINED))));
  return { pass: 0, fail: 1, inconclusive: 3 }[judgement.verdict];
}
