// Each kind of size at about ten times the last, through the command line and through the library.
// MESSAGES=1000000 goes one step further, ONLY=NAME picks a row, and WAY=library one way.
import { join } from 'node:path';
import { readResult } from '../../dist/harness/history/result-file.js';
import { MAIN, measured, ms, outFolder, ratio, RUN_THROUGH, scenarioFile, verdict } from '../support.js';

const MESSAGES = Number(process.env.MESSAGES ?? 100_000);
const worker = (flags, more) => ({ consumer: { command: `node worker.js ${flags}`, ...more } });
const kill = { faults: [{ before: 'ack', message: 2, do: 'kill' }] };

const SIZES = {
  messages: [
    [MESSAGES / 10, MESSAGES],
    (count) => ({ ...worker('--handler plain --concurrency 100'), messages: { count }, faults: [] }),
  ],
  'bytes a body': [
    [100_000, 1_000_000],
    (size) => ({ messages: { count: 50, body: { id: '${message.id}', filler: 'x'.repeat(size) } }, ...kill }),
  ],
  replicas: [[2, 16], (replicas) => ({ ...worker('--handler inbox', { replicas }), messages: { count: 50 }, ...kill })],
  'seconds to start': [
    [0.5, 5],
    (seconds) => ({ consumer: { command: `sleep ${seconds}; node worker.js --handler inbox` }, sweep: ['crash'] }),
  ],
  'steps swept': [[5, 50], (steps) => ({ ...worker(`--handler inbox --reads ${steps - 5}`), sweep: ['crash'] })],
};

function compare(what, sizes, [small, large]) {
  const most = sizes[1] / sizes[0];
  verdict(
    large.ms <= most * small.ms && large.MiB <= most * small.MiB,
    `${what}, ${sizes.join(' and ')}: ${ms(small.ms)} and ${ms(large.ms)} (${ratio(large.ms, small.ms)} times), ` +
      `${small.MiB} and ${large.MiB} MiB (${ratio(large.MiB, small.MiB)} times)`,
  );
}

const picked = (table, only) => Object.entries(table).filter(([name]) => name === (only ?? name));

async function inTurn(items, work) {
  const results = [];
  for (const [index, item] of items.entries()) results.push(await work(item, index));
  return results;
}

for (const [what, [sizes, keys]] of picked(SIZES, process.env.ONLY)) {
  const files = sizes.map((size) => scenarioFile({ broker: { kind: 'jetstream' }, ...keys(size) }));
  const outs = sizes.map(outFolder);
  for (const [way, args] of picked(RUN_THROUGH, process.env.WAY))
    compare(`${what}, ${way}`, sizes, await inTurn(files, (file, index) => measured(args(file, outs[index]))));
  if (what !== 'messages') continue;
  const READERS = {
    report: (out) => ['report', out, '--out', out],
    trace: (out) => ['trace', out, '2'],
    check: async (out) => ['check', join(out, (await readResult(out)).scenarios[0].trialResults.at(-1).history)],
  };
  for (const [name, args] of Object.entries(READERS))
    compare(`${what}, ${name}`, sizes, await inTurn(outs, async (out) => measured([MAIN, ...(await args(out))])));
}
