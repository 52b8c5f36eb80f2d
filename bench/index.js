// npm run bench [-- NAME...]. Each figure is a ratio of two things measured side by side. Use a quiet machine.
import { cpus } from 'node:os';

const SPEED = ['startup', 'check', 'trial-cost', 'throughput', 'counterexample', 'catalogue', 'scale'];
const RELIABILITY = ['tour', 'two-faults', 'safe-search', 'false-alarms', 'soak'];

const names = process.argv.length > 2 ? process.argv.slice(2) : SPEED;
const unknown = names.find((name) => ![...SPEED, ...RELIABILITY].includes(name));
if (unknown) throw new Error(`"${unknown}" is none of: ${[...SPEED, ...RELIABILITY].join(', ')}`);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node.js ${process.version}`);
for (const name of names) {
  console.log(`\n# ${name}`);
  await import(`./${SPEED.includes(name) ? 'speed' : 'reliability'}/${name}.js`);
}
