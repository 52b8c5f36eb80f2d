// Thirty minutes of search: the last quarter against the second, when everything has warmed up.
import { readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { execa } from 'execa';
import { runScenarios } from '../../dist/harness/explore/run.js';
import { search } from '../../dist/harness/explore/search/search.js';
import { median, outFolder, ratio, scenario, scratch, verdict } from '../support.js';
import { SAFE_BROKERS } from './safe.js';

const BUDGET_MS = Number(process.env.MINUTES ?? 30) * 60_000;
// The servers' data then lies under the folder that is measured.
process.env.TMPDIR = scratch;

const samples = [];
let [done, doneBefore] = [0, 0];
const sampling = setInterval(async () => {
  const { stdout } = await execa('du', ['-sm', tmpdir()], { reject: false });
  const MiB = process.memoryUsage.rss() / 2 ** 20;
  samples.push({
    'memory (MiB)': MiB,
    descriptors: readdirSync('/proc/self/fd').length,
    'disk (MiB)': parseInt(stdout),
    'ms a trial': BUDGET_MS / 40 / (done - doneBefore),
  });
  doneBefore = done;
}, BUDGET_MS / 40);

const { flags, settings } = SAFE_BROKERS.jetstream;
const safe = scenario('jetstream', flags, { broker: { kind: 'jetstream', ...settings } });
const options = { out: outFolder(), onTrial: (progress) => (done = progress.done) };
const { scenarios } = await runScenarios([safe], options, { examine: (audit, seed) => search(audit, seed, BUDGET_MS) });
clearInterval(sampling);

verdict(scenarios[0].verdict === 'pass', `${scenarios[0].verdict} after ${done} trials ${scenarios[0].reason ?? ''}`);
for (const what of Object.keys(samples[0])) {
  const [early, late] = [samples.slice(10, 20), samples.slice(30, 40)].map((some) =>
    median(some.map((sample) => sample[what])),
  );
  verdict(late < 1.25 * early, `${what}: ${Math.round(early)}, then ${Math.round(late)}: ${ratio(late, early)} times`);
}
