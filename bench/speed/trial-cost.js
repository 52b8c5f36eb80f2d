// What a crash sweep and its trials cost beyond the consumer itself. The inbox handler has five steps.
// The reference consumer starts in a tenth of a second, so without work of its own it is about the hardest case.
import { auditScenario } from '../../dist/harness/explore/scenario.js';
import { eventsOf, median, ms, onWarmBroker, ratio, scenario, sum, timed } from '../support.js';
import { consumerCost } from './floor.js';

const BROKERS = process.env.ONLY?.split(',') ?? ['rabbitmq', 'jetstream', 'kafka', 'redis-stream'];

async function sweep(audit) {
  await auditScenario(audit);
  if (audit.trials.some(({ result }) => result.verdict !== 'pass')) throw new Error('a trial did not pass');
}

/** One trial at a time and back to back, so that nothing but the tidying up of the last one slows the consumer down. */
async function inTurn(audit) {
  const [attempt, trials] = [audit.attempt.bind(audit), []];
  let last = Promise.resolve();
  audit.attempt = (...args) =>
    (last = last.then(async () => {
      let tried;
      trials.push({ took: await timed(async () => (tried = await attempt(...args))), tried });
      return tried;
    }));
  await sweep(audit);
  return trials.map(({ took, tried: { outcome, result } }) => ({
    took,
    floor: consumerCost(eventsOf(outcome.history)),
    isCrash: result.faults.length === 1,
  }));
}

for (const kind of BROKERS) {
  const [bare, working] = [0, 200].map((work) =>
    scenario(kind, `--handler inbox --session-timeout 45000${work ? ` --work ${work}` : ''}`, { sweep: ['crash'] }),
  );
  const measured = await onWarmBroker(kind, 1, async (begin) => ({
    'no work': await inTurn(begin(bare)),
    '200 ms of work': await inTurn(begin(working)),
  }));
  for (const [name, trials] of Object.entries(measured)) {
    const crashes = trials.filter(({ isCrash }) => isCrash);
    const middle = (value) => median(crashes.map(value));
    console.log(
      `${kind}, ${name}: one crash trial ${ms(middle(({ took }) => took))},`,
      `${ratio(
        middle(({ took, floor }) => took / floor),
        1,
      )} times the floor (${ms(middle(({ took, floor }) => took - floor))} more)`,
    );
  }
  const floorMs = sum(measured['no work'].map(({ floor }) => floor));
  const wholeMs = await onWarmBroker(kind, undefined, (begin) => timed(() => sweep(begin(bare))));
  console.log(
    `${kind}: a sweep of ${measured['no work'].length} trials ${ms(wholeMs)}, ${ratio(wholeMs, floorMs)} times the floor`,
  );
}
