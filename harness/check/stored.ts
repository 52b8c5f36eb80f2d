// Judging and explaining histories that are on disk.
import type { Header, HistoryEvent } from '../history/events.ts';
import { readHistory } from '../history/reader.ts';
import type { Anomaly, Explanation, Judgement } from '../history/result.ts';
import { Checker } from './checker.ts';
import { Excerpt } from './excerpt.ts';
import { explain } from './explain.ts';

export async function checkHistory(path: string): Promise<Judgement> {
  let checker!: Checker;
  await readHistory(
    path,
    (header) => (checker = new Checker(header)),
    (event) => checker.add(event),
  );
  return checker.judge();
}

/** The header, and the events that matter to these messages. */
export async function readExcerpt(
  path: string,
  messages: (string | number)[],
): Promise<{ header: Header; events: HistoryEvent[] }> {
  let header!: Header;
  const excerpt = new Excerpt(messages);
  await readHistory(
    path,
    (read) => (header = read),
    (event) => excerpt.add(event),
  );
  return { header, events: excerpt.events() };
}

/** One explanation for each anomaly, in the same order. */
export async function explainStored(path: string, anomalies: Anomaly[]): Promise<Explanation[]> {
  if (anomalies.length === 0) return [];
  const { header, events } = await readExcerpt(
    path,
    anomalies.flatMap(({ messageId }) => messageId ?? []),
  );
  return anomalies.map((anomaly) => explain(header, events, anomaly));
}
