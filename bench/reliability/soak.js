// Thirty minutes of search on one broker (KIND): the last quarter against the second, when everything has warmed up.
import { chmodSync, cpSync, readdirSync } from 'node:fs';
import { execa } from 'execa';
import { runScenarios } from '../../dist/harness/explore/run.js';
import { search } from '../../dist/harness/explore/search/search.js';
import { median, outFolder, ratio, scenario, scratch, sum, verdict } from '../support.js';
import { SAFE_BROKERS } from './safe.js';

const kind = process.env.KIND ?? 'jetstream';
const BUDGET_MS = Number(process.env.MINUTES ?? 30) * 60_000;
const SAMPLES = 40;
// The servers' data then lies under the folder that is measured. PostgreSQL runs as another user than root.
process.env.TMPDIR = scratch;
chmodSync(scratch, 0o755);

const numbersFrom = async (...command) =>
  (await execa(command[0], command.slice(1), { reject: false })).stdout.split('\n').map((line) => parseInt(line));

const samples = [];
const durations = [];
let done = 0;
const sampling = setInterval(async () => {
  samples.push({
    'memory (MiB)': process.memoryUsage.rss() / 2 ** 20,
    "its servers' and consumers' memory (MiB)":
      sum(await numbersFrom('ps', '-o', 'rss=', '--ppid', String(process.pid))) / 1024,
    descriptors: readdirSync('/proc/self/fd').length,
    'disk (MiB)': (await numbersFrom('du', '-sm', scratch))[0],
    // The median, since a few restart the broker or wait on a timer. With no trial at all, the time waited.
    'ms a trial': median(durations.splice(0)) || BUDGET_MS / SAMPLES,
  });
  console.log(Object.values(samples.at(-1)).map(Math.round).join('\t'));
}, BUDGET_MS / SAMPLES);

const { flags, settings } = SAFE_BROKERS[kind];
const safe = scenario(kind, flags, { broker: { kind, ...settings } });
const options = { out: outFolder() };
function examine(audit, seed) {
  const attempt = audit.attempt.bind(audit);
  audit.attempt = async (...args) => {
    const tried = await attempt(...args);
    if (!tried) return tried;
    durations.push(tried.result.durationMs);
    done++;
    return tried;
  };
  return search(audit, seed, BUDGET_MS);
}
const { scenarios } = await runScenarios([safe], options, { examine });
clearInterval(sampling);

const [{ verdict: reached, reason }] = scenarios;
verdict(reached === 'pass', `${kind}: ${reached} after ${done} trials ${reason ?? ''}`);
if (reached !== 'pass') cpSync(options.out, `ackproof-report/soak-${kind}`, { recursive: true });
for (const what of samples.length >= SAMPLES - 1 ? Object.keys(samples[0]) : []) {
  const [early, late] = [1, 3].map((quarter) =>
    median(samples.slice((quarter * SAMPLES) / 4, ((quarter + 1) * SAMPLES) / 4).map((sample) => sample[what])),
  );
  verdict(late < 1.25 * early, `${what}: ${Math.round(early)}, then ${Math.round(late)}: ${ratio(late, early)} times`);
}
