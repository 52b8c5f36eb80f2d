// One message's life as a sequence diagram. It is a list laid out on a grid, so it wraps, can be searched and is read aloud in order.
import { type Life, type Of, only, type Step } from '../../harness/check/life.ts';
import { tellFault, tellOutcome } from '../../harness/check/story.ts';
import { describeEvent, describeFacts, formatDuration, shorten } from '../../harness/history/describe.ts';
import { isWork, type HistoryEvent, type StepKind } from '../../harness/history/events.ts';
import { html, type Html } from './markup.ts';
import { scrolling } from './view.ts';

const MOST_ROWS = 60;
const LAST_ROWS = 12;

const SERVERS: Partial<Record<StepKind, string>> = {
  'db.statement': 'database',
  'http.request': 'HTTP service',
  email: 'mail server',
};

/** An arrow has `from` and `to`, a box on one lane only `from`, and a band across all lanes neither. */
interface Row {
  t?: number;
  text: string;
  style: string;
  from?: string;
  to?: string;
}

export function renderDiagram(life: Life): Html {
  const timeline = life.timeline();
  const start = timeline.find(({ type }) => type !== 'message')?.t ?? 0;
  const rows = timeline.flatMap((event) => {
    const row = rowOf(life, event);
    return row ? { ...row, t: event.t - start } : [];
  }) as Row[];
  const hidden = rows.length - MOST_ROWS;
  if (hidden > 1) rows.splice(MOST_ROWS - LAST_ROWS, hidden, { text: `${hidden} more events`, style: 'aside' });

  const used = new Set(rows.flatMap(({ from, to }) => [from ?? [], to ?? []].flat()));
  const ends = ['producer', 'broker', ...Object.values(SERVERS)];
  const consumers = [...used].filter((lane) => !ends.includes(lane)).sort();
  const lanes = ends.toSpliced(2, 0, ...consumers).filter((lane) => used.has(lane));
  const [message] = only('message', life.own);
  const diagram = html`<div class="diagram" style="--lanes:${lanes.length || 1}">
    <div class="lanes" aria-hidden="true">${lanes.map((lane) => html`<span>${lane}</span>`)}</div>
    <ol>
      ${rows.map((row) => renderRow(row, lanes))}
    </ol>
    <p class="tally">In the end: <b>${tellOutcome(life).join('; ')}</b></p>
  </div>`;
  return scrolling(`Sequence diagram of message ${message?.seq ?? ''}`, diagram);
}

function renderRow({ t, text, style, from, to }: Row, lanes: string[]): Html {
  const time = html`<time>${t !== undefined && `+${t < 9999.5 ? `${Math.round(t)} ms` : formatDuration(t)}`}</time>`;
  if (from === undefined) return html`<li>${time}<span class="band ${style}">${text}</span></li>`;
  // Each lane is two columns wide, after the one for the time, so that a lane's middle is a grid line.
  const middle = (lane: string): number => 2 * lanes.indexOf(lane) + 3;
  const start = middle(from);
  if (to === undefined) {
    return html`<li>
      ${time}<span class="box ${style}" style="grid-column:${start - 1}/${start + 1}">${text}</span>
    </li>`;
  }
  const end = middle(to);
  const columns = `${Math.min(start, end)}/${Math.max(start, end)}`;
  return html`<li>
    ${time}<span class="arrow ${end < start ? 'left' : 'right'} ${style}" style="grid-column:${columns}"
      ><span class="unseen">${from} to ${to}: </span><span>${text}</span></span
    >
  </li>`;
}

function rowOf(life: Life, event: HistoryEvent): Row | undefined {
  switch (event.type) {
    case 'step':
      return stepRow(life, event);
    case 'published':
      return {
        from: 'broker',
        to: 'producer',
        text: event.outcome === 'unknown' ? '✕ no answer' : event.outcome + describeFacts(event.facts),
        style: event.outcome === 'confirmed' ? 'reply' : 'broken',
      };
    case 'reply': {
      const { from, to } = stepRow(
        life,
        life.steps.find(({ step }) => step === event.step)!,
      );
      return { from: to, to: from, text: `✕ ${event.error ? shorten(event.error) : 'reply lost'}`, style: 'broken' };
    }
    case 'fault':
      return faultRow(life, event);
    case 'process':
      return { from: laneOf(event.by), text: describeEvent(event).slice(event.by.length + 1), style: 'broken' };
    case 'note':
    case 'trouble':
      return { text: describeEvent(event), style: 'aside' };
    default:
      return undefined;
  }
}

function stepRow(life: Life, step: Step): Row {
  const client = laneOf(step.by);
  const server = SERVERS[step.kind] ?? 'broker';
  const [from, to] = step.kind === 'deliver' ? [server, client] : [client, server];
  if (step.withheld) return { from, to, text: `✕ ${nameStep(life, step)}: never arrives`, style: 'broken' };
  const style = `${step.kind === 'db.statement' ? 'sql' : ''} ${life.lasted(step) ? 'lasting' : ''}`;
  return { from, to, text: nameStep(life, step), style };
}

function nameStep(life: Life, step: Step): string {
  if (step.kind === 'output') return `publish to ${shorten(step.label)}`;
  if (isWork(step)) return shorten(step.label, 160);
  if (step.kind === 'deliver') {
    const again = life.attempts[0] && life.isBefore(life.attempts[0].delivery, step);
    return `deliver${again ? ' again' : ''}${step.facts?.autoAck ? ' (auto-ack)' : ''}`;
  }
  if (step.kind === 'reject') return step.facts?.requeue ? 'reject and requeue' : 'reject';
  return step.ids.length > 1 ? `${step.kind} of ${step.ids.length} messages` : step.kind;
}

function faultRow(life: Life, event: Of<'fault'>): Row | undefined {
  const fired = life.faults.find((fault) => fault.event.fault === event.fault);
  if (fired?.event === event) return { text: tellFault(life, fired).slice(0, -1), style: 'fault' };
  const lasted = Boolean(fired?.planned.for) || event.state === 'failed';
  return lasted ? { text: describeEvent({ ...event, target: undefined }, life.header), style: 'aside' } : undefined;
}

/** A replica keeps its lane through restarts. */
function laneOf(by: string): string {
  return by.replace(/\.\d+$/, '');
}
