// The whole process: commands that start nothing, and one small JetStream scenario.
import { execa } from 'execa';
import { jetstream } from '../../dist/harness/brokers/nats/index.js';
import { postgresService } from '../../dist/harness/effects/postgres/service.js';
import { openRuntime } from '../../dist/harness/runtime/choose.js';
import { loadScenarios } from '../../dist/harness/scenario/load.js';
import { toxiproxyService } from '../../dist/harness/wire/toxiproxy-service.js';
import { readResult } from '../../dist/harness/history/result-file.js';
import { eventsOf, MAIN, median, ms, outFolder, ratio, scenarioFile, sum, timed } from '../support.js';
import { consumerCost } from './floor.js';

// Loading extra certificates would add the same to both sides, and flatter each ratio.
const node = (...args) =>
  timed(() => execa(process.execPath, args, { reject: false, env: { NODE_EXTRA_CA_CERTS: undefined } }));
const file = scenarioFile({ broker: { kind: 'jetstream' }, faults: [{ before: 'ack', message: 2, do: 'kill' }] });

const commands = { 'node -e 0': ['-e', '0'], '--help': [MAIN, '--help'], list: [MAIN, 'list', file] };
commands['refusing a bad file'] = [MAIN, 'run', scenarioFile({ broker: { kind: 'jetstraem' } })];
const times = Object.fromEntries(Object.keys(commands).map((name) => [name, []]));
for (let round = 0; round < 11; round++) {
  for (const [name, args] of Object.entries(commands)) times[name].push(await node(...args));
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
const [whole, floor] = [[], []];
for (let round = 0; round < 5; round++) {
  const out = outFolder();
  whole.push(await node(MAIN, 'run', file, '--out', out));
  const { trialResults } = (await readResult(out)).scenarios[0];
  const runtime = await openRuntime({ runtime: 'auto' });
  let servers = 0;
  for (const service of services) servers += await timed(() => runtime.start([service]));
  await runtime.dispose();
  floor.push(servers + sum(trialResults.map(({ history }) => consumerCost(eventsOf(`${out}/${history}`)))));
}
console.log(
  `one JetStream scenario: ${ms(median(whole))}, ${ratio(median(whole), median(floor))} times its servers' and its consumer's starts and handling (${ms(median(floor))})`,
);
