// The long runs of the corpus: is each flaw caught in every round, and does no safe consumer raise an alarm?
//   npm run build && node bench/corpus.js [--rounds N] [--real-timers] [--only REGEXP] [--out DIR]
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { runScenarios } from '../dist/harness/explore/run.js';
import { derive, loadScenarios } from '../dist/harness/scenario/load.js';
import { realTimers } from './real-timers.js';

const { values: options } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    'real-timers': { type: 'boolean' },
    only: { type: 'string', default: '' },
    out: { type: 'string', default: 'ackproof-report' },
  },
});
const repeat = Number(options.rounds);
if (!Number.isInteger(repeat) || repeat < 1) throw new Error('--rounds takes a whole number from 1');

/** To keep the catalogue quick, some safe consumers name one broker although they suit all. */
function onEachBroker(scenario) {
  if (!scenario.tags.includes('any-broker')) return [scenario];
  return ['rabbitmq', 'jetstream', 'kafka'].map((kind) =>
    derive(scenario, { name: scenario.name.replace(/\(\w+\)$/, `(${kind})`), broker: { kind } }),
  );
}

const chosen = loadScenarios([fileURLToPath(new URL('../scenarios/corpus', import.meta.url))])
  .flatMap(onEachBroker)
  .filter(({ name }) => new RegExp(options.only).test(name))
  .map((scenario) => (options['real-timers'] ? derive(scenario, realTimers(scenario.written)) : scenario));
if (!chosen.length) throw new Error('--only matches no scenario');

const { scenarios, durationMs } = await runScenarios(chosen, {
  repeat,
  out: options.out,
  onScenario: ({ asExpected, name, verdict, trials, reason = '' }) =>
    console.log(`${asExpected ? 'ok ' : 'NOT'} ${name}: ${verdict} in ${trials} trials ${reason}`),
});

const counted = (results) => results.flatMap(({ trialResults }) => trialResults).filter((trial) => !trial.superseded);

/** The rounds that showed exactly the expected kinds of anomaly. */
function roundsCaught(result) {
  const kindsIn = (round) =>
    counted([result]).flatMap((trial) => (trial.round === round ? trial.anomalies.map(({ kind }) => kind) : []));
  return Array.from({ length: repeat }, (_, index) => new Set(kindsIn(index + 1))).filter(
    (kinds) => kinds.size === result.expect.length && result.expect.every((kind) => kinds.has(kind)),
  ).length;
}

const flawed = scenarios.filter(({ expect }) => expect !== 'pass');
const caught = flawed.reduce((sum, result) => sum + roundsCaught(result), 0);
const safe = counted(scenarios.filter(({ expect }) => expect === 'pass'));
const ended = (verdict) => safe.filter((trial) => trial.verdict === verdict).length;

console.log(`\nFlawed: caught with the right anomaly in ${caught} of ${flawed.length * repeat} sweeps`);
console.log(`Safe: ${ended('fail')} false alarms and ${ended('inconclusive')} inconclusive in ${safe.length} trials`);
console.log(`${Math.round(durationMs / 1000)} s`);
process.exitCode = caught === flawed.length * repeat && scenarios.every(({ asExpected }) => asExpected) ? 0 : 1;
