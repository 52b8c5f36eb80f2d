// Faults and events in plain words, for the terminal, the reports and `trace`.
import type { Facts, Header, HistoryEvent, PlannedFault, StepEvent } from './events.ts';

const ACTIONS: Record<string, string> = {
  kill: 'SIGKILL',
  terminate: 'SIGTERM',
  pause: 'a pause of the consumer',
  hold: 'a hold',
  stall: 'a stall',
  republish: 'a second publish',
  twin: 'a second publish during a stall',
  'add-consumer': 'one more consumer',
  'remove-consumer': 'one consumer less',
  'pause-broker': 'a pause of the broker',
  'restart-database': 'a restart of the database',
  cut: 'a cut',
  bandwidth: 'low bandwidth',
  reset: 'a connection reset',
  'black-hole': 'a black hole',
  'half-open': 'a half-open connection',
  slice: 'sliced data',
  truncate: 'truncated data',
};

const BROKER_RESTARTS: Record<string, string> = {
  kill: 'SIGKILL of the broker',
  'power-loss': 'power loss at the broker',
};

const STEPS: Record<string, string> = {
  deliver: 'the delivery',
  'db.statement': 'a statement',
  'db.commit': 'the commit',
  'http.request': 'the HTTP request',
  email: 'the e-mail',
};

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`;
  return `${Number((ms / 60_000).toFixed(1))} min`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** On one line, and no longer than `length`. */
export function shorten(text: string, length = 90): string {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length > length ? `${line.slice(0, length - 1)}…` : line;
}

const NETWORK_FAULTS = ['cut', 'latency', 'bandwidth', 'reset', 'black-hole', 'half-open', 'slice', 'truncate'];

/** The link that a network fault is on. Undefined for any other fault. */
export function linkOf(fault: PlannedFault): string | undefined {
  if (typeof fault.link === 'string') return fault.link;
  if (!NETWORK_FAULTS.includes(fault.do)) return undefined;
  const step = fault.before ?? fault.after;
  return step === 'publish' || step === 'confirm' ? 'producer' : 'broker';
}

/** What a fault does, without when: "SIGKILL", "a cut on the postgres link for 2 s". */
export function describeAction(fault: PlannedFault): string {
  const link = linkOf(fault) ? ` on the ${linkOf(fault)} link` : '';
  const direction = fault.direction === 'up' || fault.direction === 'down' ? ` (${fault.direction})` : '';
  return `${nameAction(fault)}${link}${direction}${fault.for ? ` for ${formatDuration(fault.for)}` : ''}`;
}

function nameAction(fault: PlannedFault): string {
  if (fault.do === 'fail') return fault.after ? 'a lost reply' : 'a refusal';
  if (fault.do === 'restart-broker') return BROKER_RESTARTS[String(fault.how)] ?? 'a restart of the broker';
  return ACTIONS[fault.do] ?? fault.do;
}

/** "SIGKILL before the ack of message 2". */
export function describeFault(fault: PlannedFault): string {
  const action = describeAction(fault);
  const kind = fault.before ?? fault.after;
  if (kind === undefined) return fault.time === undefined ? action : `${action} at ${formatDuration(fault.time)}`;
  const step = fault.match ? `"${shorten(fault.match, 60)}"` : (STEPS[kind] ?? `the ${kind}`);
  const nth = fault.nth !== undefined && fault.nth > 1 ? ` (no. ${fault.nth})` : '';
  const message = fault.message === undefined ? '' : ` of message ${fault.message}`;
  return `${action} ${fault.before ? 'before' : 'after'} ${step}${nth}${message}`;
}

/** A step as a noun: the SQL text, the method and URL, "the ack". */
export function describeStep({ kind, label }: Pick<StepEvent, 'kind' | 'label'>): string {
  if (kind === 'db.statement' || kind === 'http.request') return shorten(label);
  if (kind === 'output') return `the publish to ${shorten(label)}`;
  return STEPS[kind] ?? `the ${kind}`;
}

export function describeFacts(facts: Facts | undefined): string {
  const told = Object.entries(facts ?? {})
    .filter(([, value]) => value !== false)
    .map(([name, value]) => (value === true ? name : `${name} ${shorten(String(value), 60)}`));
  return told.length > 0 ? ` (${told.join(', ')})` : '';
}

/** One line. With the header, a fault is told by what it does. */
export function describeEvent(event: HistoryEvent, header?: Pick<Header, 'faults'>): string {
  switch (event.type) {
    case 'message':
      return `${event.probe ? 'probe' : 'message'} ${event.seq} is ${event.id}${event.key ? `, key ${event.key}` : ''}`;
    case 'published':
      return event.outcome === 'unknown'
        ? `the producer never learned how the publish ended${describeFacts(event.facts)}`
        : `the publish was ${event.outcome}${describeFacts(event.facts)}`;
    case 'step':
      return `${describeDeed(event)}${describeFacts(event.facts)}${event.withheld ? ', which never got through' : ''}`;
    case 'reply': {
      const reply = event.error ? `the reply was an error: ${shorten(event.error)}` : 'the reply';
      return event.withheld ? `${reply} never got through` : reply;
    }
    case 'fault': {
      const planned = header?.faults[event.fault];
      const fault = planned ? describeFault(planned) : `no. ${event.fault + 1}`;
      const state = event.state === 'fired' ? 'fault' : `fault ${event.state}`;
      return `${state}: ${fault}${event.target && event.state !== 'fired' ? ` (${event.target})` : ''}${event.reason ? `: ${event.reason}` : ''}`;
    }
    case 'process': {
      if (event.state !== 'exited') return `${event.by} ${event.state}`;
      const how = { fault: 'died', restart: 'was restarted', end: 'was stopped', itself: 'exited by itself' };
      return `${event.by} ${how[event.endedBy ?? 'itself']}${event.status ? ` (${event.status})` : ''}`;
    }
    case 'log':
      return `${event.by} printed: ${event.text}`;
    case 'note':
      if (event.note === 'fast-forward') return `ackproof skipped the broker's wait for ${event.by ?? 'a consumer'}`;
      return `${event.note}${event.by ? ` for ${event.by}` : ''}${describeFacts(event.facts)}`;
    case 'backlog':
      return `the broker owed ${plural(event.owed, 'message')}`;
    case 'effect':
      return `final read: ${event.effect} happened ${plural(event.count, 'time')}`;
    case 'owed':
      return `final read: the broker still owes it${describeFacts(event.facts)}`;
    case 'dead-letter':
      return `final read: it is a dead letter${describeFacts(event.facts)}`;
    case 'state':
      return `final read: the broker's state${describeFacts(event.facts)}`;
    case 'invariant':
      return `final read: "${event.name}" ${event.holds ? 'holds' : 'is false'}${event.detail ? `: ${event.detail}` : ''}`;
    case 'read':
      return `the final read of ${event.effect ?? 'the broker'} ${event.error ? `failed: ${event.error}` : 'is whole'}`;
    case 'trouble':
      return `trouble: ${event.reason}`;
    case 'end':
      return `the trial ended (${event.how})`;
  }
}

function describeDeed(step: StepEvent): string {
  switch (step.kind) {
    case 'deliver':
      return `the broker sent it to ${step.by}`;
    case 'publish':
    case 'output':
      return `${step.by} published to ${shorten(step.label)}`;
    case 'ack':
      return `${step.by} sent ${step.ids.length > 1 ? `one ack for ${step.ids.length} messages` : 'the ack'}`;
    case 'reject':
      return `${step.by} rejected it`;
    default:
      return `${step.by} sent ${describeStep(step)}`;
  }
}
