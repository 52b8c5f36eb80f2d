// The time to the first counterexample, against SIGKILL at random times on the same broker and consumer.
// The flaws are those of the corpus that a crash brings out.
import pLimit from 'p-limit';
import { auditScenario, runControl } from '../../dist/harness/explore/scenario.js';
import { derive, loadScenarios } from '../../dist/harness/scenario/load.js';
import { eventsOf, inRepository, median, ms, onWarmBroker, ratio, sum, verdict } from '../support.js';

const WORK_MS = 200;
const NARROW_MS = 5;
const CAP_MS = 120_000;
const HUNTS = Number(process.env.HUNTS ?? 3);
const KILLS_A_TRIAL = 10;

const flaws = loadScenarios([inRepository('scenarios/corpus/flawed')])
  .filter(({ broker, sweep }) => broker.kind === 'rabbitmq' && sweep?.includes('crash'))
  .map((flaw) =>
    derive(flaw, { consumer: { ...flaw.written.consumer, command: `${flaw.consumer.command} --work ${WORK_MS}` } }),
  );

/** From the start of the control to the verdict of the first trial that fails. */
async function bySweep(begin, flaw) {
  const began = performance.now();
  let foundMs;
  const audit = begin(flaw, { onTrial: ({ failed }) => failed && (foundMs ??= performance.now() - began) });
  await auditScenario(audit);
  return { foundMs, windowMs: windowOf(audit.trials), startMs: audit.habits.startMs };
}

/** In the control: the time from each step after which a kill does harm, to the next step. */
function windowOf([control, ...trials]) {
  const steps = eventsOf(control.outcome.history).filter(({ by, ids }) => by?.startsWith('consumer') && ids?.length);
  const harmful = trials.filter(
    ({ result }) => result.verdict === 'fail' && result.cell?.variant === 'after, first message',
  );
  const rows = new Set(harmful.map(({ result }) => result.cell.row));
  return sum([...rows].map((row) => (steps[row + 1] ?? steps[row]).t - steps[row].t));
}

/**
 * Kills come as often as the consumer can restart and handle a message, from a backlog that never runs dry. Set-up and
 * checking are free, and the first kill of the trial that fails gets the credit.
 */
async function byRandomKills(begin, { flaw, startMs }) {
  const audit = begin(flaw);
  await runControl(audit, false);
  for (let spentMs = 0; spentMs < CAP_MS;) {
    let at = -startMs;
    const times = Array.from({ length: KILLS_A_TRIAL }, () => (at += startMs + WORK_MS + Math.random() * WORK_MS));
    const faults = times.map((time) => ({ time: `${Math.round(time)}ms`, do: 'kill' }));
    const changes = { faults, messages: { count: 2 * KILLS_A_TRIAL }, sweep: undefined };
    const { result } = await audit.attempt(derive(flaw, changes), { role: 'schedule' }, { hurried: true });
    if (result.verdict === 'fail') return Math.min(spentMs + startMs + times[0], CAP_MS);
    spentMs += startMs + at;
  }
  return CAP_MS;
}

const rows = await onWarmBroker('rabbitmq', undefined, async (begin) => {
  const swept = [];
  for (const flaw of flaws) swept.push({ flaw, ...(await bySweep(begin, flaw)) });
  return swept;
});
// Each hunt goes by its own clock, and mostly sleeps. So several can run side by side.
await onWarmBroker('rabbitmq', 6, (begin) => {
  const few = pLimit(6);
  const hunt = async (row) =>
    (row.hunts = await Promise.all(Array.from({ length: HUNTS }, () => few(byRandomKills, begin, row))));
  return Promise.all(rows.filter(({ windowMs }) => windowMs > 0).map(hunt));
});

const gain = ({ hunts, foundMs }) => median(hunts) / foundMs;
for (const row of rows) {
  const { flaw, foundMs, windowMs, hunts } = row;
  const random = hunts
    ? `window ${windowMs.toFixed(1)} ms; random kills ${hunts.map(ms).join(', ')}; ${ratio(gain(row), 1)} times`
    : 'no window in a single, quick message';
  console.log(`${flaw.name}: ${foundMs ? ms(foundMs) : 'NOT FOUND'}; ${random}`);
}
for (const [name, some] of Object.entries({
  narrow: rows.filter(({ hunts, windowMs }) => hunts && windowMs < NARROW_MS),
  wide: rows.filter(({ windowMs }) => windowMs >= NARROW_MS),
})) {
  const hunts = some.flatMap((row) => row.hunts);
  console.log(
    `${some.length} ${name} flaws: ${ratio(median(some.map(gain)), 1)} times sooner at the median;`,
    `${hunts.filter((time) => time === CAP_MS).length} of ${hunts.length} random hunts reached the cap of ${ms(CAP_MS)}`,
  );
}
verdict(
  rows.every(({ foundMs }) => foundMs),
  `the sweep found ${rows.filter(({ foundMs }) => foundMs).length} of ${rows.length}`,
);
