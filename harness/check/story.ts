// What happened to one message, in a few lines.
import {
  describeAction,
  describeEvent,
  describeFacts,
  describeFault,
  describeStep,
  plural,
  shorten,
} from '../history/describe.ts';
import type { HistoryEvent } from '../history/events.ts';
import type { Anomaly } from '../history/result.ts';
import { type Attempt, type FiredFault, isRead, type Life, only, type Step } from './life.ts';

const MOST_ATTEMPTS = 3;
const MOST_STEPS = 7;

/** "before COMMIT". */
export function whereItStruck({ planned, step }: FiredFault): string | undefined {
  return step && `${planned.before ? 'before' : 'after'} ${describeStep(step)}`;
}

export function tellStory(life: Life, anomaly: Anomaly): string[] {
  const lines: [HistoryEvent, string][] = [];
  const shown = life.attempts.length > MOST_ATTEMPTS ? life.attempts.slice(0, MOST_ATTEMPTS - 1) : life.attempts;
  for (const attempt of shown) lines.push(...tellAttempt(life, attempt));
  const next = life.attempts[shown.length];
  if (next) lines.push([next.delivery, `It was delivered at least ${life.attempts.length - shown.length} more times.`]);
  for (const fault of life.faults) lines.push([fault.event, tellFault(life, fault)]);
  for (const event of life.own) {
    if (event.type === 'dead-letter' || (event.type === 'note' && event.note !== 'fast-forward')) {
      lines.push([event, sentence(describeEvent(event))]);
    }
  }
  // A publish opens the story, even if its confirm came after the delivery.
  const told = lines.sort(([a], [b]) => life.all.indexOf(a) - life.all.indexOf(b)).map(([, line]) => line);
  return [...tellPublish(life), ...new Set(told), `In the end, ${anomaly.detail}.`];
}

/** What the final read found of the message. */
export function tellOutcome(life: Life): string[] {
  const effects = life.header.effects.map(({ name }) => {
    const count = only('effect', life.own).reduce((sum, event) => sum + (event.effect === name ? event.count : 0), 0);
    if (count !== 0) return `${name} happened ${count === 1 ? 'once' : `${count} times`}`;
    const read = only('read', life.all).some(({ effect, error }) => effect === name && error === undefined);
    return `${name} ${read ? 'never happened' : 'could not be read'}`;
  });
  return [
    ...effects,
    ...only('owed', life.own)
      .slice(0, 1)
      .map(() => 'the broker still owes it'),
    ...only('dead-letter', life.own).map(({ facts }) => `it is a dead letter${describeFacts(facts)}`),
  ];
}

function tellPublish(life: Life): string[] {
  const [message] = only('message', life.own);
  if (!message) return [];
  const outcomes = only('published', life.own).map(({ outcome }) => (outcome === 'unknown' ? 'not answered' : outcome));
  const how =
    outcomes.length > 1
      ? ` ${outcomes.length} times (${[...new Set(outcomes)].join(', then ')})`
      : ` and ${outcomes[0] ?? 'not answered'}`;
  const fate = life.attempts.length === 0 ? ', and never reached a consumer' : '';
  return [
    `${message.probe ? 'The probe, message' : 'Message'} ${message.seq}${message.probe ? ',' : ''} was published${how}${fate}.`,
  ];
}

/** One line for each stretch of an attempt that no fault and no other attempt interrupts. */
function tellAttempt(life: Life, { delivery, steps }: Attempt): [HistoryEvent, string][] {
  const breaks = [...life.faults.map(({ event }) => event), ...life.attempts.map((other) => other.delivery)];
  const stretches: Step[][] = [[delivery]];
  // A step that a kill kept back is told by the fault's own line.
  const struck = (step: Step): boolean => life.faults.some((fault) => fault.step === step);
  const told = steps.filter((step, index) =>
    struck(step) ? !step.withheld : !isHealthCheck(step, steps.slice(index)),
  );
  for (const step of told) {
    const current = stretches.at(-1)!;
    if (breaks.some((event) => life.isBefore(current.at(-1)!, event) && life.isBefore(event, step)))
      stretches.push([step]);
    else current.push(step);
  }
  const lines = stretches.map((stretch): [HistoryEvent, string] => {
    const sent = listSteps(
      life,
      stretch.filter((step) => step !== delivery),
    );
    if (stretch[0] !== delivery) return [stretch[0]!, `${delivery.by} sent: ${sent}.`];
    const again = life.attempts[0]?.delivery === delivery ? '' : ' again';
    const autoAck = delivery.facts?.autoAck ? ' (auto-ack)' : '';
    return [delivery, `${delivery.by} received it${again}${autoAck}${sent ? ` and sent: ${sent}` : ''}.`];
  });
  const exit = life.exitOf(delivery.by);
  if (exit && exit.endedBy !== 'fault') lines.push([exit, `${describeEvent(exit)}.`]);
  return lines;
}

/** A read without an id, after the last of the message's work, was only taken for a step of the message in hand. */
function isHealthCheck(step: Step, fromThereOn: Step[]): boolean {
  return isRead(step) && fromThereOn.every(({ inferred, commits }) => inferred && !commits);
}

function listSteps(life: Life, steps: Step[]): string {
  const names = steps.map((step) => {
    const name =
      step.kind === 'ack' && step.ids.length > 1 ? `one ack for ${step.ids.length} messages` : describeStep(step);
    const reply = life.replyTo(step);
    if (reply?.error) return `${name} (failed: ${shorten(reply.error, 60)})`;
    if (step.withheld) return `${name} (never got through)`;
    return reply ? `${name} (done, reply lost)` : name;
  });
  const hidden = names.length - MOST_STEPS;
  if (hidden > 1) names.splice(3, hidden, plural(hidden, 'more step'));
  return names.join(' → ');
}

export function tellFault(life: Life, fault: FiredFault): string {
  const own = fault.step !== undefined && life.steps.includes(fault.step);
  const what = own ? `${describeAction(fault.planned)} ${whereItStruck(fault)}` : describeFault(fault.planned);
  return `Fault: ${what}${fault.consumer ? ` (${fault.consumer})` : ''}.`;
}

function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
