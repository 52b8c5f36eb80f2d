// The whole process: commands that start nothing, and one small JetStream scenario.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { jetstream } from '../../dist/harness/brokers/nats/index.js';
import { postgresService } from '../../dist/harness/effects/postgres/service.js';
import { readResult } from '../../dist/harness/history/result-file.js';
import { openRuntime } from '../../dist/harness/runtime/choose.js';
import { loadScenarios } from '../../dist/harness/scenario/load.js';
import { toxiproxyService } from '../../dist/harness/wire/toxiproxy-service.js';
import {
  eventsOf,
  MAIN,
  median,
  ms,
  node,
  outFolder,
  ratio,
  RUN_THROUGH,
  scenarioFile,
  sum,
  timed,
} from '../support.js';
import { consumerCost } from './floor.js';

const file = scenarioFile({ broker: { kind: 'jetstream' }, faults: [{ before: 'ack', message: 2, do: 'kill' }] });

const commands = { 'node -e 0': ['-e', '0'], '--help': [MAIN, '--help'], list: [MAIN, 'list', file] };
commands['refusing a bad file'] = [MAIN, 'run', scenarioFile({ broker: { kind: 'jetstraem' } })];
const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < 21; round++) {
  for (const [name, args] of Object.entries(commands)) {
    // Whatever starting and awaiting a process costs is added to both sides, and flatters the ratio.
    const began = performance.now();
    const { status } = spawnSync(process.execPath, args, { stdio: 'ignore', env: {} });
    times[name].push(performance.now() - began);
    if (status !== (name.startsWith('refusing') ? 2 : 0)) throw new Error(`${name} exited with ${status}`);
  }
}
const bare = median(times['node -e 0']);
for (const [name, values] of Object.entries(times))
  console.log(`${name}: ${ms(median(values))}, ${ratio(median(values), bare)} times node -e 0`);

const settings = { ...loadScenarios([file])[0].broker, source: 'a', group: 'b' };
const services = [
  toxiproxyService(1),
  postgresService,
  ...jetstream.services(settings, { taps: [], losesPower: false }),
];

/** Side by side, as the harness does. Stopping them is free. */
async function startServers() {
  const runtime = await openRuntime({ runtime: 'auto' });
  const took = await timed(() => runtime.start(services));
  await runtime.dispose();
  return took;
}

async function runOnce(args) {
  const [out, began] = [outFolder(), Date.now()];
  const whole = await timed(() => node(args(file, out)));
  const histories = (await readResult(out)).scenarios[0].trialResults.map(({ history }) =>
    eventsOf(join(out, history)),
  );
  const [first, last] = [histories[0], histories.at(-1)].map(([header]) => Date.parse(header.startedAt) - began);
  const ended = last + histories.at(-1).at(-1).t;
  const consumer = sum(histories.map(consumerCost));
  return { whole, consumer, before: first, inTrials: ended - first - consumer, after: whole - ended };
}

for (const [way, args] of Object.entries(RUN_THROUGH)) {
  const runs = [];
  for (let round = 0; round < 5; round++) runs.push({ ...(await runOnce(args)), servers: await startServers() });
  const middle = (key) => median(runs.map((run) => run[key]));
  console.log(
    `one JetStream scenario, ${way}: ${ms(middle('whole'))}, ${ratio(middle('whole'), middle('servers') + middle('consumer'))} times`,
    `its servers' starts (${ms(middle('servers'))}) and its consumer's starts and handling (${ms(middle('consumer'))});`,
    `${ms(middle('before'))} before the control, ${ms(middle('inTrials'))} more in trials, ${ms(middle('after'))} after`,
  );
}
