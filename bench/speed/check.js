// `ackproof check` on 10 million events, against reading and parsing them and nothing else.
import { closeSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { run } from '../../dist/harness/index.js';
import { eventsOf, MAIN, ms, outFolder, ratio, SAY_MEMORY, scenarioFile, scratch, timed } from '../support.js';

// A real history, with the events of its first message repeated under other ids.
const out = outFolder();
const { scenarios } = await run(scenarioFile({ broker: { kind: 'jetstream' }, messages: { count: 1 }, faults: [] }), {
  out,
});
const events = eventsOf(join(out, scenarios[0].trialResults.at(-1).history));
const { id } = events.find(({ type }) => type === 'message');
const lines = (some) => some.map((event) => `${JSON.stringify(event)}\n`).join('');
const repeated = events.filter((event) => event.id === id || event.ids?.includes(id));
const pieces = lines(repeated).split(id);

const path = join(scratch, 'large.jsonl');
const file = openSync(path, 'w');
writeSync(file, lines(events.slice(0, -1)));
for (let batch = 0; batch * 1000 * repeated.length < 10_000_000; batch++) {
  writeSync(
    file,
    Array.from({ length: 1000 }, (_, n) => pieces.join(`x${String(batch * 1000 + n).padStart(15, '0')}`)).join(''),
  );
}
writeSync(file, lines(events.slice(-1)));
closeSync(file);

const PARSE = `let rest = '';
  for await (const chunk of (await import('node:fs')).createReadStream(process.argv[1], { encoding: 'utf8', highWaterMark: 1 << 20 })) {
    const lines = (rest + chunk).split('\\n');
    rest = lines.pop();
    for (const line of lines) JSON.parse(line);
  }`;
let kilobytes;
const parseMs = await timed(() => execa(process.execPath, ['--input-type=module', '-e', PARSE, path]));
const checkMs = await timed(
  async () => (kilobytes = (await execa(process.execPath, ['--import', SAY_MEMORY, MAIN, 'check', path])).stderr),
);
console.log(
  `check: ${ms(checkMs)}, ${ratio(checkMs, parseMs)} times parsing (${ms(parseMs)}), ${Math.round(kilobytes / 1024)} MiB`,
);
rmSync(path);
