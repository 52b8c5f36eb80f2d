import type { Header, HistoryEvent } from '../history/events.ts';
import type { Anomaly, Explanation } from '../history/result.ts';
import { type CauseId, CAUSES } from './causes.ts';
import { Life, only } from './life.ts';
import { falseAssertion } from './observations.ts';
import { tellStory, whereItStruck } from './story.ts';
import { whyDuplicate } from './why-duplicate.ts';
import { whyLost } from './why-lost.ts';
import { whyStuck } from './why-stuck.ts';

/** `events` is the whole history, or an Excerpt of it for the anomaly's message. Never bears on a verdict. */
export function explain(header: Header, events: HistoryEvent[], anomaly: Anomaly): Explanation {
  const life = new Life(header, events, anomaly.messageId);
  const fault = life.faults.findLast(({ step }) => step && life.steps.includes(step)) ?? life.faults.at(-1);
  const told = { step: fault && whereItStruck(fault), story: tellStory(life, anomaly) };
  if (anomaly.kind === 'invariant') return { ...explainAssertion(life, anomaly), ...told };
  const causeId = findCause(life, anomaly);
  return { causeId, ...CAUSES[causeId], ...told };
}

function findCause(life: Life, { kind, effect }: Anomaly): CauseId {
  switch (kind) {
    case 'lost':
      return whyLost(life);
    case 'duplicate':
      return whyDuplicate(life, effect);
    case 'stuck':
      return whyStuck(life);
    case 'phantom': {
      const [message] = only('message', life.own);
      if (!message) return 'unknown-id';
      return message.unwanted ? 'unwanted' : 'failed-publish';
    }
    case 'poison-loop':
      return 'keeps-failing';
    case 'reordered':
      return 'overtaken';
    case 'dead-lettered':
      return 'dead-lettered';
    default:
      return 'unexplained';
  }
}

/** Each assertion is a cause of its own, whatever was counted. */
function explainAssertion(
  life: Life,
  { detail }: Anomaly,
): Pick<Explanation, 'causeId' | 'title' | 'cause' | 'remedy'> {
  const names = [
    ...only('invariant', life.all).map(({ name }) => name),
    ...life.header.observations.map(({ that }) => that),
  ];
  const name = names.find((each) => detail.startsWith(falseAssertion(each))) ?? detail;
  return {
    causeId: `invariant: ${name}`,
    title: name,
    cause: `The scenario's own assertion "${name}" does not hold.`,
    remedy:
      'Compare the history with what the assertion expects, and mend the consumer, the settings or the assertion.',
  };
}
