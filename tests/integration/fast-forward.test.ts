// A sample of the corpus, with and without fast-forward. `node bench/corpus.js --real-timers` runs all of it.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { realTimers } from '../../bench/real-timers.js';
import { runScenarios } from '../../harness/explore/run.ts';
import { derive, loadScenarios } from '../../harness/scenario/load.ts';

const SAMPLE = [
  'Flawed dedupe: marked before the effect (jetstream)',
  'Flawed dedupe: check, then insert (kafka)',
  'Flawed acks: on shutdown (jetstream)',
];

it('reaches the same verdict at each step when it waits for the real timers', async () => {
  const out = await mkdtemp(join(tmpdir(), 'ackproof-test-'));
  onTestFinished(() => rm(out, { recursive: true }));
  const quick = loadScenarios(['scenarios/corpus']).filter(({ name }) => SAMPLE.includes(name));
  expect(quick).toHaveLength(SAMPLE.length);
  const patient = quick.map((scenario) => derive(scenario, realTimers(scenario.written)));

  // Many at once, since they mostly wait.
  const { scenarios } = await runScenarios([...quick, ...patient], { out, jobs: 6 });
  expect(scenarios.filter(({ asExpected }) => !asExpected)).toEqual([]);

  const verdicts = ({ trialResults }) =>
    trialResults
      .filter(({ cell, superseded }) => cell && !superseded)
      // A kill right after the delivery races with the handler's first step.
      .filter(({ cell }) => cell.step !== 'deliver' && cell.variant.endsWith('first message'))
      .map(({ cell, anomalies }) => `${cell.step}, ${cell.variant}: ${anomalies.map(({ kind }) => kind)}`)
      .sort();
  const [on, off] = [scenarios.slice(0, SAMPLE.length), scenarios.slice(SAMPLE.length)];
  expect(off.map(verdicts)).toEqual(on.map(verdicts));

  const forwarded = async (results) => {
    const histories = results.flatMap(({ trialResults }) => trialResults.map(({ history }) => join(out, history)));
    const texts = await Promise.all(histories.map((file) => readFile(file, 'utf8')));
    return texts.some((text) => text.includes('"note":"fast-forward"'));
  };
  expect([await forwarded(on), await forwarded(off)]).toEqual([true, false]);
});
