// `ackproof check` on 10 million events (or EVENTS), against reading and parsing them and nothing else.
import { appendFileSync, closeSync, openSync, rmSync, statSync, truncateSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../dist/harness/index.js';
import {
  eventsOf,
  inRepository,
  MAIN,
  measured,
  median,
  ms,
  outFolder,
  ratio,
  scenarioFile,
  scratch,
} from '../support.js';

const EVENTS = Number(process.env.EVENTS ?? 10_000_000);
const BATCH = 500;
const ROUNDS = 3;

const out = outFolder();
const sample = scenarioFile({ broker: { kind: 'jetstream' }, messages: { count: 1 }, faults: [] });
const { scenarios } = await run(sample, { out });
const real = eventsOf(join(out, scenarios[0].trialResults.at(-1).history));
const { id: firstId } = real.find(({ type }) => type === 'message');
const own = real.filter((event) => event.id === firstId || event.ids?.includes(firstId));
const messages = Math.ceil(EVENTS / own.length / BATCH) * BATCH;
const idOf = (seq) => `x${String(seq).padStart(firstId.length - 1, '0')}`;
const lines = (events) => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** A real history but for its end, with the events of its first message again for each of the many. */
function writeHistory(path) {
  const file = openSync(path, 'w');
  let [steps, ticks] = [0, 0];
  const again = (events, from) =>
    Array.from({ length: BATCH }, (_, index) => from + index).flatMap((seq) =>
      events.map((event) => ({
        ...event,
        ...(event.ids ? { step: ++steps, ids: [idOf(seq)] } : { id: idOf(seq) }),
        ...(event.seq && { seq, body: undefined }),
        t: (ticks += 7) / 100,
      })),
    );
  const write = (events) => writeSync(file, lines(events));
  const handling = own.filter(({ by }) => by?.startsWith('consumer'));
  const [publishing, landing] = [false, true].map((isEffect) =>
    own.filter((event) => !handling.includes(event) && (event.type === 'effect') === isEffect),
  );
  const rest = real.filter((event) => !own.includes(event));
  const [probe, read] = ['message', 'effect'].map((wanted) => rest.findIndex(({ type }) => type === wanted));

  write(rest.slice(0, probe));
  // As in a real trial, the producer is far ahead of the consumer, and the effects are read last.
  for (let from = 1; from <= messages; from += BATCH) for (const event of publishing) write(again([event], from));
  for (let from = 1; from <= messages; from += BATCH) write(again(handling, from));
  write(rest.slice(probe, read));
  for (let from = 1; from <= messages; from += BATCH) write(again(landing, from));
  write(rest.slice(read, -1));
  closeSync(file);
}

const PARSE = `let rest = '';
  for await (const chunk of (await import('node:fs')).createReadStream(process.argv[1], 'utf8')) {
    const lines = chunk.split('\\n');
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) JSON.parse(line);
  }`;
const LIBRARY = `const { check } = await import(${JSON.stringify(inRepository('dist/harness/index.js'))});
  console.log((await check(process.argv[1])).verdict);`;

const path = join(scratch, 'large.jsonl');
const script = (code) => ['--input-type=module', '-e', code, path];
// As many as the command explains, from all over the history.
const duplicates = Array.from({ length: 10 }, (_, index) => ({
  ...own.find(({ type }) => type === 'effect'),
  id: idOf(Math.ceil(((index + 0.5) * messages) / 10)),
}));
const cases = [
  { name: 'parsing alone', args: script(PARSE), says: '' },
  { name: 'check, a pass', args: [MAIN, 'check', path], says: 'pass' },
  { name: 'check, 10 anomalies', args: [MAIN, 'check', path], says: 'happened 2 times', more: duplicates },
  { name: "the library's check", args: script(LIBRARY), says: 'pass' },
].map((each) => ({ ...each, runs: [] }));

writeHistory(path);
const { size } = statSync(path);
console.log(`${messages * own.length} events, ${messages} messages, ${Math.round(size / 1e6)} MB, ${ROUNDS} rounds`);
for (let round = 0; round < ROUNDS; round++) {
  for (const { name, args, says, more = [], runs } of cases) {
    truncateSync(path, size);
    appendFileSync(path, lines([...more, real.at(-1)]));
    runs.push(await measured(args, more.length ? 1 : 0));
    if (!runs.at(-1).stdout.includes(says)) throw new Error(`${name} went wrong: ${runs.at(-1).stdout}`);
  }
}
rmSync(path);
const timeOf = (runs) => median(runs.map((each) => each.ms));
for (const { name, runs } of cases) {
  const MiB = Math.max(...runs.map((each) => each.MiB));
  console.log(`${name}: ${ms(timeOf(runs))}, ${ratio(timeOf(runs), timeOf(cases[0].runs))} times, ${MiB} MiB`);
}
