// Judging and explaining histories that are on disk.
import type { Header, HistoryEvent } from '../history/events.ts';
import { readHistory, type Stretch } from '../history/reader.ts';
import type { Anomaly, Explanation, Judgement } from '../history/result.ts';
import { Checker } from './checker.ts';
import { Excerpt } from './excerpt.ts';
import { ExcerptIndex } from './excerpt-index.ts';
import { explain } from './explain.ts';

export function checkHistory(path: string): Promise<Judgement> {
  return judge(path);
}

/** Also explains the first anomalies, for which it reads only parts of the file again. */
export async function checkAndExplain(path: string, most: number): Promise<[Judgement, Explanation[]]> {
  const index = new ExcerptIndex();
  const judgement = await judge(path, index);
  return [judgement, await explainStored(path, judgement.anomalies.slice(0, most), index)];
}

async function judge(path: string, index?: ExcerptIndex): Promise<Judgement> {
  let checker!: Checker;
  await readHistory(
    path,
    (header) => (checker = new Checker(header)),
    (event) => {
      checker.add(event);
      index?.add(event);
    },
    { onStretch: (stretch) => index?.close(stretch) },
  );
  return checker.judge();
}

/** The header, and the events that matter to these messages. */
export async function readExcerpt(
  path: string,
  messages: (string | number)[],
  only?: Stretch[],
): Promise<{ header: Header; events: HistoryEvent[] }> {
  let header!: Header;
  const excerpt = new Excerpt(messages);
  await readHistory(
    path,
    (read) => (header = read),
    (event) => excerpt.add(event),
    { only },
  );
  return { header, events: excerpt.events() };
}

/** One explanation for each anomaly, in the same order. */
export async function explainStored(path: string, anomalies: Anomaly[], index?: ExcerptIndex): Promise<Explanation[]> {
  if (anomalies.length === 0) return [];
  const ids = anomalies.flatMap(({ messageId }) => messageId ?? []);
  const { header, events } = await readExcerpt(path, ids, index?.stretchesFor(ids));
  return anomalies.map((anomaly) => explain(header, events, anomaly));
}
