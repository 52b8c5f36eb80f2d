// At least 1,000 trials of safe consumers, while other work keeps every core busy.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { runScenarios } from '../../dist/harness/explore/run.js';
import { scenario, verdict } from '../support.js';
import { SAFE_BROKERS } from './safe.js';

const spinners = Array.from({ length: availableParallelism() }, () => new Worker('for (;;);', { eval: true }));
const safe = Object.entries(SAFE_BROKERS).map(([kind, { flags, settings }]) =>
  scenario(kind, flags, { name: kind, broker: { kind, ...settings } }),
);
const { scenarios } = await runScenarios(safe, { out: 'ackproof-report/false-alarms', repeat: 3 });
await Promise.all(spinners.map((spinner) => spinner.terminate()));

// Trials that were run again count too.
const trials = scenarios.flatMap(({ trialResults }) => trialResults);
const [failed, unsure] = ['fail', 'inconclusive'].map(
  (wanted) => trials.filter((trial) => trial.verdict === wanted).length,
);
verdict(
  trials.length >= 1000 && !failed && unsure < trials.length / 200,
  `${trials.length} trials: ${failed} failed, ${unsure} inconclusive`,
);
