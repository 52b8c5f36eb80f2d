// The time to the first counterexample, against SIGKILL at random times on the same broker and consumer.
import { auditScenario, runControl } from '../../dist/harness/explore/scenario.js';
import { derive } from '../../dist/harness/scenario/load.js';
import { eventsOf, median, ms, onWarmBroker, ratio, scenario } from '../support.js';

const WORK_MS = 200;
const CAP_MS = Number(process.env.CAP_S ?? 120) * 1000;
const KILLS_A_TRIAL = 20;

const FLAWS = [
  ['no dedupe', '--handler plain', 'narrow'],
  ['dedupe in memory', '--handler in-memory', 'narrow'],
  ['inbox row before the effect', '--handler mark-first', 'narrow'],
  ['inbox row after the effect', '--handler mark-last', 'narrow'],
  ['ack before the work', '--handler plain --ack before', 'wide'],
];

async function bySweep(begin, which) {
  const [began, stop] = [performance.now(), new AbortController()];
  let foundMs;
  const onTrial = ({ failed }) => failed && ((foundMs ??= performance.now() - began), stop.abort('found'));
  await auditScenario(begin(which, { stop, onTrial }));
  return foundMs;
}

/**
 * Kills come as often as the consumer can restart and handle a message, from a backlog that never runs dry. The time is
 * that of the kill which did it, as if the anomaly were seen at once, and the trials' set-up and end are not counted.
 */
async function byRandomKills(begin, which) {
  const audit = begin(which);
  await runControl(audit, false);
  let spentMs = 0;
  while (spentMs < CAP_MS) {
    let at = 0;
    const faults = Array.from({ length: KILLS_A_TRIAL }, () => ({
      time: `${Math.round((at += audit.habits.startMs + WORK_MS + 20 + Math.random() * WORK_MS))}ms`,
      do: 'kill',
    }));
    const messages = { count: Math.ceil((at - KILLS_A_TRIAL * audit.habits.startMs) / WORK_MS) };
    const { result, outcome } = await audit.attempt(derive(which, { faults, messages, sweep: undefined }), {
      role: 'schedule',
    });
    const events = eventsOf(outcome.history);
    const began = events.find(({ type }) => type === 'message').t;
    const ids = result.anomalies.map(({ messageId }) => messageId);
    const hit = events.find(
      ({ kind, ids: its }) => kind && kind !== 'publish' && kind !== 'deliver' && its.some((id) => ids.includes(id)),
    );
    if (hit)
      return Math.min(spentMs + events.find(({ state, t }) => state === 'exited' && t > hit.t - 50).t - began, CAP_MS);
    spentMs += at;
  }
  return CAP_MS;
}

const rows = await onWarmBroker('rabbitmq', undefined, async (begin) => {
  const found = [];
  for (const [name, flags, window] of FLAWS) {
    const which = scenario('rabbitmq', `${flags} --work ${WORK_MS}`, { sweep: ['crash'] });
    const row = { window, sweepMs: await bySweep(begin, which), randomMs: await byRandomKills(begin, which) };
    const capped = row.randomMs === CAP_MS ? ' (the cap: not found)' : '';
    console.log(
      `${name} (${window}): sweep ${row.sweepMs ? ms(row.sweepMs) : 'NOT FOUND'}, random ${ms(row.randomMs)}${capped}, ${ratio(row.randomMs, row.sweepMs)} times`,
    );
    found.push(row);
  }
  return found;
});
const narrow = rows.filter(({ window }) => window === 'narrow').map(({ randomMs, sweepMs }) => randomMs / sweepMs);
console.log(`median over the narrow flaws: ${ratio(median(narrow), 1)} times sooner`);
