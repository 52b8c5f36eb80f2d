import { formatJudgement } from '../../reports/terminal.ts';
import { checkAndExplain } from '../check/stored.ts';

const EXPLAINED = 10;

/** A history has no expectation, so the exit code is that of a scenario which expects a pass. */
export async function check(history: string): Promise<number> {
  const [judgement, explanations] = await checkAndExplain(history, EXPLAINED);
  console.log(formatJudgement(judgement, explanations));
  return { pass: 0, fail: 1, inconclusive: 3 }[judgement.verdict];
}
