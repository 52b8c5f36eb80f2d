import { describeEvent } from '../history/describe.ts';
import type { HistoryEvent } from '../history/events.ts';

const MOST = { happenings: 12, logLines: 20 };

function concernsTheMessage(event: HistoryEvent): boolean {
  if (event.type === 'step') return event.kind !== 'publish' && event.ids.length > 0;
  if (event.type === 'process') return event.state === 'exited' && !event.endedBy && event.by !== 'prepare';
  return event.type === 'published' || (event.type === 'reply' && event.error !== undefined);
}

/** What a user needs to mend a scenario whose control went wrong: what became of its message, and the consumer's log. */
export function tellControl(events: HistoryEvent[]): string {
  // A consumer that fails on the message does so again and again, in the same words.
  const happenings = [...new Set(events.filter(concernsTheMessage).map((event) => describeEvent(event)))];
  const logs = events.filter((event) => event.type === 'log').filter(({ by }) => by !== 'prepare');
  const firstLog = logs.filter(({ by }) => by === logs[0]?.by).map(({ text }) => text);
  const listed = (lines: string[]): string => lines.map((line) => `\n  ${line}`).join('');
  return [
    `What happened:${listed(happenings.slice(0, MOST.happenings))}`,
    firstLog.length
      ? `The consumer's output:${listed(firstLog.slice(-MOST.logLines))}`
      : 'The consumer printed nothing.',
  ].join('\n');
}
