// What a crash sweep and its trials cost beyond the consumer itself. The inbox handler has five steps.
import { auditScenario } from '../../dist/harness/explore/scenario.js';
import { BROKERS, eventsOf, median, ms, onWarmBroker, ratio, scenario, sum, timed } from '../support.js';
import { consumerCost } from './floor.js';

async function sweep(begin, which) {
  const audit = begin(which);
  const wholeMs = await timed(() => auditScenario(audit));
  if (audit.trials.some(({ result }) => result.verdict !== 'pass')) throw new Error('a trial did not pass');
  return { wholeMs, trials: audit.trials };
}

for (const kind of BROKERS) {
  const which = scenario(kind, '--handler inbox --session-timeout 45000', { sweep: ['crash'] });
  // The floor comes from trials that run one at a time, where nothing slows the consumer down.
  const { floors, costs } = await onWarmBroker(kind, 1, async (begin) => {
    const audit = begin(which);
    const [attempt, costs] = [audit.attempt.bind(audit), []];
    let last = Promise.resolve();
    audit.attempt = (...args) =>
      (last = last.then(async () => {
        const began = performance.now();
        const tried = await attempt(...args);
        if (tried.result.faults.length === 1)
          costs.push([performance.now() - began, consumerCost(eventsOf(tried.outcome.history))]);
        return tried;
      }));
    await auditScenario(audit);
    return { costs, floors: audit.trials.map(({ outcome }) => consumerCost(eventsOf(outcome.history))) };
  });
  const { wholeMs, trials } = await onWarmBroker(kind, undefined, (begin) => sweep(begin, which));
  const trialMs = median(costs.map(([cost]) => cost));
  console.log(
    `${kind}: one crash trial ${ms(trialMs)}, ${ratio(median(costs.map(([cost, floor]) => cost / floor)), 1)} times the floor`,
  );
  console.log(
    `${kind}: sweep of ${trials.length} trials ${ms(wholeMs)}, ${ratio(wholeMs, sum(floors))} times the floor (${ms(sum(floors))})`,
  );
  if (kind === 'kafka')
    console.log(`kafka: a trial is 1/${Math.round(45_000 / trialMs)} of the consumer's 45 s session timeout`);
}
