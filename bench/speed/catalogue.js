// The catalogue in one run, against its scenarios one by one, each on fresh servers and without fast-forward.
// EVERY=10 takes every tenth scenario for the slow side, and scales its time up.
import { runScenarios } from '../../dist/harness/explore/run.js';
import { derive, loadScenarios } from '../../dist/harness/scenario/load.js';
import { inRepository, ms, outFolder, ratio, timed } from '../support.js';

const EVERY = Number(process.env.EVERY ?? 1);
const scenarios = loadScenarios(
  ['idempotency', 'rabbitmq', 'nats', 'kafka', 'redis'].map((name) => inRepository(`scenarios/${name}`)),
);
const sample = scenarios.filter((_scenario, index) => index % EVERY === 0);

const togetherMs = await timed(() => runScenarios(scenarios, { out: outFolder() }));
let sampleMs = 0;
for (const one of sample)
  sampleMs += await timed(() => runScenarios([derive(one, { fastForward: false })], { out: outFolder() }));
const apartMs = (sampleMs / sample.length) * scenarios.length;
console.log(
  `${scenarios.length} scenarios: ${ms(togetherMs)}; one by one ${ms(apartMs)} (from ${sample.length}); ${ratio(apartMs, togetherMs)} times faster`,
);
