// The catalogue in one run, against its scenarios one by one, each on fresh servers and without fast-forward.
// That takes most of an hour, so EVERY=8 takes every eighth scenario for the slow side, and scales its time up.
import { runScenarios } from '../../dist/harness/explore/run.js';
import { derive, loadScenarios } from '../../dist/harness/scenario/load.js';
import { inRepository, ms, outFolder, ratio, sum, timed, verdict } from '../support.js';

const EVERY = Number(process.env.EVERY ?? 1);
const FOLDERS = ['kafka', 'rabbitmq', 'nats', 'redis', 'idempotency', 'producers'];
const scenarios = loadScenarios(FOLDERS.map((name) => inRepository(`scenarios/${name}`))).filter(
  ({ tags }) => !tags.includes('memory-limit'),
);
const sample = scenarios.filter((_scenario, index) => index % EVERY === 0);

const surprises = [];
const onScenario = ({ name, asExpected }) => asExpected || surprises.push(name);
const run = (some) => timed(() => runScenarios(some, { out: outFolder(), onScenario }));

const togetherMs = await run(scenarios);
const times = [];
for (const one of sample) times.push(await run([derive(one, { fastForward: false })]));
const apartMs = (sum(times) / sample.length) * scenarios.length;
console.log(
  `${scenarios.length} scenarios: ${ms(togetherMs)}; one by one ${ms(apartMs)} (${sample.length} of them took ${ms(sum(times))});`,
  `${ratio(apartMs, togetherMs)} times faster`,
);
verdict(!surprises.length, `not as expected: ${surprises.join('; ') || 'none'}`);
