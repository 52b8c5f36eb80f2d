// One message's part of a history, arranged for telling why something went wrong.
import { linkOf } from '../history/describe.ts';
import type { Header, HistoryEvent, PlannedFault } from '../history/events.ts';
import { idsOf } from './ids.ts';

export type Of<Type extends HistoryEvent['type']> = HistoryEvent & { type: Type };
export type Step = Of<'step'>;

/** A delivery that reached a consumer, and what that process did for the message until it was given it again. */
export interface Attempt {
  delivery: Step;
  steps: Step[];
}

export interface FiredFault {
  event: Of<'fault'>;
  planned: PlannedFault;
  /** The step that it held. */
  step: Step | undefined;
  /** The consumer that it hit, if it was aimed at one. */
  consumer: string | undefined;
}

export class Life {
  readonly header: Header;
  readonly id: string | undefined;
  /** Also those of other messages. */
  readonly all: HistoryEvent[];
  /** The events that name the message. */
  readonly own: HistoryEvent[];
  readonly steps: Step[];
  readonly attempts: Attempt[];
  readonly faults: FiredFault[];
  readonly #replies: Map<number, Of<'reply'>>;

  constructor(header: Header, events: HistoryEvent[], id: string | undefined) {
    this.header = header;
    this.id = id;
    this.all = events;
    this.own = events.filter((event) => id !== undefined && idsOf(event).includes(id));
    this.steps = only('step', this.own);
    this.#replies = new Map(only('reply', events).map((reply) => [reply.step, reply]));
    this.attempts = attemptsOf(this.steps, only('published', this.own).length > 1);
    this.faults = only('fault', events).flatMap((event) => {
      const planned = header.faults[event.fault];
      if (!planned || event.state !== 'fired') return [];
      // Whom a fault hit is known only afterwards. When it fires, its target is the owner of the held step.
      const target = only('fault', events).findLast((each) => each.fault === event.fault && each.target)?.target;
      const consumer = target?.startsWith('consumer') ? target : undefined;
      return { event, planned, consumer, step: only('step', events).find(({ step }) => step === event.step) };
    });
  }

  /** There is one only if it was an error or never got through. */
  replyTo(step: Step): Of<'reply'> | undefined {
    return this.#replies.get(step.step);
  }

  /** As the consumer saw it: the step may have taken effect all the same. */
  failed(step: Step): boolean {
    return step.withheld === true || this.replyTo(step) !== undefined;
  }

  /** It changed something for good. */
  lasted(step: Step): boolean {
    if (step.withheld || this.replyTo(step)?.error !== undefined) return false;
    if (step.kind === 'http.request') return !/^(GET|HEAD) /.test(step.label);
    return step.commits === true || step.kind === 'email' || step.kind === 'output';
  }

  /** It changed the database for good. */
  committed(step: Step): boolean {
    return step.kind === 'db.statement' && this.lasted(step);
  }

  /** How a process ended, unless that was only the end of the trial. */
  exitOf(by: string): Of<'process'> | undefined {
    return only('process', this.all).find(
      (event) => event.by === by && event.state === 'exited' && event.endedBy !== 'end',
    );
  }

  isBefore(first: HistoryEvent, second: HistoryEvent): boolean {
    return this.all.indexOf(first) < this.all.indexOf(second);
  }

  /** It happened between the message's first event and its last step. */
  spans({ t }: HistoryEvent): boolean {
    return t >= (this.own[0]?.t ?? Infinity) && t <= (this.steps.at(-1)?.t ?? 0);
  }

  /** Up to the final read: the message's own events, their replies, the faults, and the ends of its processes. */
  timeline(): HistoryEvent[] {
    const own = new Set(this.own);
    const steps = new Set(this.steps.map(({ step }) => step));
    const processes = new Set(this.steps.map(({ by }) => by));
    const events = this.all.filter((event) => {
      if (event.type === 'reply') return steps.has(event.step);
      if (event.type === 'process')
        return event.state === 'exited' && event.endedBy !== 'end' && processes.has(event.by);
      if (event.type === 'effect' || event.type === 'owed' || event.type === 'dead-letter') return false;
      if (event.type === 'note')
        return own.has(event) || (!event.ids?.length && !event.facts?.hint && this.spans(event));
      return event.type === 'fault' || event.type === 'trouble' || own.has(event);
    });
    // A step or reply that never got through is recorded when it is given up. A reader looks for it where it was held.
    for (const { event, step } of this.faults.toReversed()) {
      const held = step?.withheld ? step : step && this.replyTo(step);
      if (!held?.withheld || events.indexOf(held) < events.indexOf(event)) continue;
      events.splice(events.indexOf(held), 1);
      events.splice(events.indexOf(event) + 1, 0, { ...held, t: event.t });
    }
    return events;
  }

  /** The first probe's life: how the consumer works when it is left in peace. */
  probe(): Life {
    return new Life(this.header, this.all, only('message', this.all).find(({ probe }) => probe)?.id);
  }
}

/** A process that is given a second copy while it has the first in hand is taken to finish the first before it. */
function attemptsOf(steps: Step[], publishedTwice: boolean): Attempt[] {
  const attempts: Attempt[] = [];
  const settled = ({ steps }: Attempt): boolean => steps.some(({ kind }) => kind === 'ack' || kind === 'reject');
  for (const step of steps) {
    if (step.kind === 'deliver') {
      if (!step.withheld) attempts.push({ delivery: step, steps: [] });
      continue;
    }
    const waiting = publishedTwice
      ? attempts.find((each) => each.delivery.by === step.by && !settled(each))
      : undefined;
    (waiting ?? attempts.findLast(({ delivery }) => delivery.by === step.by))?.steps.push(step);
  }
  return attempts;
}

export function only<Type extends HistoryEvent['type']>(type: Type, events: HistoryEvent[]): Of<Type>[] {
  return events.filter((event): event is Of<Type> => event.type === type);
}

/** A step of the handler itself, as opposed to its talk with the broker about the message. */
export function isRead({ kind, label }: Step): boolean {
  return kind === 'db.statement' && /^\s*select\b/i.test(label);
}

export function strikesBroker({ planned }: FiredFault): boolean {
  return planned.do.includes('broker');
}

const LEAVES_CONNECTION_OPEN = ['latency', 'bandwidth', 'slice'];

export function breaksLink({ planned }: FiredFault, ...links: string[]): boolean {
  return links.includes(linkOf(planned) ?? '') && !LEAVES_CONNECTION_OPEN.includes(planned.do);
}
