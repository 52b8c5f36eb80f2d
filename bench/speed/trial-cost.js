// What a crash trial and a whole sweep cost beyond the consumer itself. The inbox handler has five steps.
// The reference consumer starts in a tenth of a second, so without work of its own it is about the hardest case.
import { setTimeout as sleep } from 'node:timers/promises';
import { auditScenario, runControl } from '../../dist/harness/explore/scenario.js';
import { derive } from '../../dist/harness/scenario/load.js';
import { eventsOf, median, ms, onWarmBroker, ratio, scenario, sum, timed } from '../support.js';
import { consumerCost } from './floor.js';

const BROKERS = process.env.ONLY?.split(',') ?? ['rabbitmq', 'jetstream', 'kafka', 'redis-stream'];
const STEPS = ['deliver', 'db.statement', 'db.commit', 'ack'];
/** A trial that gives the floor waits this long first, so that the tidying up of the last does not slow its consumer. */
const TIDY_MS = 150;

function floorOf({ outcome, result }) {
  if (result.verdict !== 'pass') throw new Error(`a trial did not pass: ${outcome.history}`);
  return consumerCost(eventsOf(outcome.history));
}

/** The stretches in which the consumer waits for the harness. */
function phasesOf(events) {
  const [started, restarted] = events.filter(({ state }) => state === 'started');
  const fired = events.findIndex(({ state }) => state === 'fired');
  const lastStep = (some) => some.findLast(({ type }) => type === 'step').t;
  return {
    setUp: started.t,
    strike: restarted.t - lastStep(events.slice(0, fired)),
    end: events.at(-1).t - lastStep(events),
  };
}

/** Each kill twice: once for the floor, and then at once for the time. */
async function crashTrials(audit) {
  await runControl(audit, false);
  const pairs = [];
  for (const trigger of STEPS.flatMap((step) => [{ before: step }, { after: step }])) {
    const faults = [{ ...trigger, message: 1, do: 'kill' }];
    const attempt = () =>
      audit.attempt(
        derive(audit.scenario, { faults, messages: { count: 1 }, sweep: undefined }),
        { role: 'sweep' },
        { hurried: true },
      );
    await sleep(TIDY_MS);
    const first = await attempt();
    let second;
    const took = await timed(async () => (second = await attempt()));
    pairs.push({ took, floor: floorOf(first), ...phasesOf(eventsOf(second.outcome.history)) });
  }
  return pairs;
}

async function sweepFloor(audit) {
  const attempt = audit.attempt.bind(audit);
  let last = Promise.resolve();
  audit.attempt = (...args) => (last = last.then(() => sleep(TIDY_MS)).then(() => attempt(...args)));
  await auditScenario(audit);
  return sum(audit.trials.map(floorOf));
}

for (const kind of BROKERS) {
  const handler = (flags) => scenario(kind, `--handler inbox --session-timeout 45000 ${flags}`, { sweep: ['crash'] });
  await onWarmBroker(kind, undefined, async (begin) => {
    // It also warms the broker up for the single trials.
    const floorMs = await sweepFloor(begin(handler('')));
    const sweepMs = await timed(() => auditScenario(begin(handler(''))));
    console.log(`${kind}: a crash sweep ${ms(sweepMs)}, ${ratio(sweepMs, floorMs)} times the floor`);
    for (const [name, flags] of Object.entries({ 'no work': '', '200 ms of work': '--work 200' })) {
      const pairs = await crashTrials(begin(handler(flags)));
      const middle = (value) => median(pairs.map(value));
      console.log(
        `${kind}, ${name}: one crash trial ${ms(middle(({ took }) => took))},`,
        `${ratio(
          middle(({ took, floor }) => took / floor),
          1,
        )} times the floor (${ms(middle(({ took, floor }) => took - floor))} more:`,
        `${['setUp', 'strike', 'end'].map((phase) => `${phase} ${ms(middle((pair) => pair[phase]))}`).join(', ')})`,
      );
    }
  });
}
