import { join } from 'node:path';
import { formatTrace } from '../../reports/trace.ts';
import { Life, only } from '../check/life.ts';
import { readExcerpt } from '../check/stored.ts';
import { readResult } from '../history/result-file.ts';
import { InputError } from '../input-error.ts';

/** `source` is an out folder or one history. `message` is an id, or a place in publish order. */
export async function trace(source: string, message: string): Promise<number> {
  // Ids that are integers have ten digits.
  const seq = /^\d{1,9}$/.test(message) ? Number(message) : undefined;
  let told = 0;
  for (const history of source.endsWith('.jsonl') ? [source] : await historiesIn(source, seq, message)) {
    const { header, events } = await readExcerpt(history, [seq ?? message]);
    const id = seq === undefined ? message : only('message', events).find((each) => each.seq === seq)?.id;
    const life = new Life(header, events, id);
    if (life.own.length === 0) continue;
    console.log(`${told++ > 0 ? '\n' : ''}${formatTrace(life, history)}`);
    // An id is never used twice.
    if (seq === undefined) break;
  }
  if (told === 0) throw new InputError(`${source} has no message ${message}. Give an id, or a place in publish order.`);
  return 0;
}

/** Each trial has a message 2, so a number means the trials of the findings, or without any, those with a schedule. */
async function historiesIn(out: string, seq: number | undefined, id: string): Promise<string[]> {
  const { scenarios } = await readResult(out);
  const findings = scenarios.flatMap(({ anomalies }) => anomalies);
  const trials = scenarios.flatMap(({ trialResults }) => trialResults);
  const scheduled = trials.filter(({ role }) => role === 'schedule');
  const chosen =
    seq === undefined
      ? [...findings.filter(({ messageId }) => messageId === id), ...trials]
      : ([findings, scheduled].find(({ length }) => length > 0) ?? trials);
  return [...new Set(chosen.map(({ history }) => join(out, history)))];
}
