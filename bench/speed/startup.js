// The whole process: commands that start nothing, and one small JetStream scenario.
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
  for (const [name, args] of Object.entries(commands))
    times[name].push(await timed(() => node(args, name.startsWith('refusing') ? 2 : 0)));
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

for (const [way, args] of Object.entries(RUN_THROUGH)) {
  const [whole, servers, consumer] = [[], [], []];
  for (let round = 0; round < 7; round++) {
    const out = outFolder();
    whole.push(await timed(() => node(args(file, out))));
    const { trialResults } = (await readResult(out)).scenarios[0];
    consumer.push(sum(trialResults.map(({ history }) => consumerCost(eventsOf(join(out, history))))));
    servers.push(await startServers());
  }
  console.log(
    `one JetStream scenario, ${way}: ${ms(median(whole))}, ${ratio(median(whole), median(servers) + median(consumer))} times`,
    `its servers' starts (${ms(median(servers))}) and its consumer's starts and handling (${ms(median(consumer))})`,
  );
}
