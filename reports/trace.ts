import { type Life, only } from '../harness/check/life.ts';
import { tellOutcome } from '../harness/check/story.ts';
import { describeEvent } from '../harness/history/describe.ts';
import { oneLine } from './text.ts';

/** One message's life in order, with what the consumers printed meanwhile. */
export function formatTrace(life: Life, history: string): string {
  const logs = only('log', life.all).filter((log) => life.spans(log));
  const lines = [...life.timeline(), ...logs]
    .sort((a, b) => a.t - b.t)
    .map((event) => {
      const mark = event.type === 'fault' ? '!' : ' ';
      return `${event.t.toFixed(1).padStart(9)} ms ${mark} ${describeEvent(event, life.header)}`;
    });
  return [`${life.header.scenario}, in ${history}`, ...lines, `In the end: ${tellOutcome(life).join('; ')}.`]
    .map(oneLine)
    .join('\n');
}
