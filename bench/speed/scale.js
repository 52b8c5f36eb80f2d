// Each kind of size at ten times the last. MESSAGES=1000000 goes one step further.
import { execa } from 'execa';
import { MAIN, ms, outFolder, ratio, SAY_MEMORY, scenarioFile, timed } from '../support.js';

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

for (const [what, [sizes, keys]] of Object.entries(SIZES)) {
  const measured = [];
  for (const size of sizes) {
    const args = [
      '--import',
      SAY_MEMORY,
      MAIN,
      'run',
      scenarioFile({ broker: { kind: 'jetstream' }, ...keys(size) }),
      '--out',
      outFolder(),
    ];
    let megabytes;
    const took = await timed(
      async () => (megabytes = Math.round((await execa(process.execPath, args)).stderr.split('\n').at(-1) / 1024)),
    );
    measured.push({ took, text: `${size}: ${ms(took)}, ${megabytes} MiB` });
  }
  console.log(
    `${what}: ${measured.map(({ text }) => text).join('; ')}; ${ratio(measured[1].took, measured[0].took)} times as long`,
  );
}
