import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { Audit } from '../dist/harness/explore/audit.js';
import { ScenarioFolder } from '../dist/harness/explore/out-folder.js';
import { runControl } from '../dist/harness/explore/scenario.js';
import { makeTempFolder } from '../dist/harness/runtime/leftovers.js';
import { loadScenarios } from '../dist/harness/scenario/load.js';
import { Lab } from '../dist/harness/trial/lab/lab.js';

export const inRepository = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
export const MAIN = inRepository('dist/harness/cli/main.js');
/** For `node --import`: prints the peak memory in kilobytes at exit. */
const SAY_MEMORY = 'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
/** Removed when the process ends. */
export const scratch = makeTempFolder().path;

let made = 0;
export const outFolder = () => join(scratch, `out${++made}`);

export function scenarioFile(keys) {
  const file = join(scratch, `${++made}.json`);
  writeFileSync(file, JSON.stringify({ extends: inRepository('scenarios/consumers/_reference.yaml'), ...keys }));
  return file;
}

export const scenario = (kind, flags, keys = {}) =>
  loadScenarios([scenarioFile({ broker: { kind }, consumer: { command: `node worker.js ${flags}` }, ...keys })])[0];

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Loading extra certificates would add the same to each process, and flatter every ratio. */
export async function node(args, exitCode = 0) {
  const ran = await execa(process.execPath, args, { reject: false, env: { NODE_EXTRA_CA_CERTS: undefined } });
  if (ran.exitCode !== exitCode)
    throw new Error(`${ran.command} exited with ${ran.exitCode}\n${ran.stdout}${ran.stderr}`);
  return ran;
}

/** A Node.js process's time, peak memory and output. */
export async function measured(args, exitCode) {
  let ran;
  const ms = await timed(async () => (ran = await node(['--import', SAY_MEMORY, ...args], exitCode)));
  return { ms, MiB: Math.round(ran.stderr.split('\n').at(-1) / 1024), stdout: ran.stdout };
}

const LIBRARY_RUN = `const { run } = await import(${JSON.stringify(inRepository('dist/harness/index.js'))});
  const { scenarios } = await run(process.argv[1], { out: process.argv[2] });
  process.exitCode = Number(!scenarios[0].asExpected);`;

/** The arguments of a Node.js process that runs one scenario. */
export const RUN_THROUGH = {
  'command line': (file, out) => [MAIN, 'run', file, '--out', out],
  library: (file, out) => ['--input-type=module', '-e', LIBRARY_RUN, file, out],
};

export const sum = (values) => values.reduce((total, value) => total + value, 0);
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const ratio = (a, b) => (a / b).toFixed(2);
export const ms = (value) => (value < 10_000 ? `${Math.round(value)} ms` : `${(value / 1000).toFixed(1)} s`);

export const eventsOf = (path) =>
  readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** A long check prints its figures either way, and exits with 1 if they fall short. */
export function verdict(holds, line) {
  console.log(`${holds ? 'ok  ' : 'FAIL'} ${line}`);
  if (!holds) process.exitCode = 1;
}

/** `work` gets a function that begins an audit on servers that are already warm. */
export async function onWarmBroker(kind, jobs, work) {
  const lab = await Lab.open({ runtime: 'auto', jobs });
  const begin = (which, more = {}) =>
    new Audit(
      { lab, repeat: 1, stop: new AbortController(), ...more },
      which,
      new ScenarioFolder(outFolder(), 'bench', ''),
    );
  try {
    await Promise.all([1, 2, 3].map(() => runControl(begin(scenario(kind, '--handler inbox')), false)));
    return await work(begin, lab);
  } finally {
    await lab.dispose();
  }
}
