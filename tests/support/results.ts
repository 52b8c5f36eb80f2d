// Builds out folders from hand-written histories, as a run would leave them.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';
import { explain } from '../../harness/check/explain.ts';
import { foldTrials } from '../../harness/check/fold.ts';
import { writeResult } from '../../harness/history/result-file.ts';
import type { RunResult, ScenarioResult, TrialResult } from '../../harness/history/result.ts';
import { Script } from './history.ts';

export type Trial = Partial<TrialResult> & { script: Script };
export type Scenario = Partial<ScenarioResult> & { name: string; tried: Trial[] };

const once = () => new Script().publish('a').deliver();
export const duplicating = () => once().write().killBefore('ack').deliver().write().ack().effect('a', 2).probe().end();
export const surviving = () => once().write().killBefore('ack').deliver().ack().effect('a').probe().end();
export const unfinished = () => once().write().ack().effect('a').end();

/** Gives new paths in a folder that is removed after the file's tests. */
export async function scratch(): Promise<() => string> {
  const root = await mkdtemp(join(tmpdir(), 'ackproof-test-'));
  afterAll(() => rm(root, { recursive: true }));
  let count = 0;
  return () => join(root, String(++count));
}

export async function storeRun(out: string, scenarios: Scenario[], more: Partial<RunResult> = {}): Promise<RunResult> {
  const store = async (path: string, text: string) => {
    await mkdir(dirname(join(out, path)), { recursive: true });
    await writeFile(join(out, path), text);
    return path;
  };
  const result: RunResult = {
    ...{ version: 1, startedAt: '2026-01-01T00:00:00.000Z', durationMs: 1500, runtime: 'native', seed: 7 },
    ...{ versions: { ackproof: '0.1.0' }, scenarios: [], ...more },
  };
  for (const [place, { tried, expect = 'pass', ...given }] of scenarios.entries()) {
    const trialResults: TrialResult[] = [];
    const anomalies: ScenarioResult['anomalies'] = [];
    for (const [index, { script, ...trial }] of tried.entries()) {
      const history = await store(`histories/${place}-${index}.jsonl`, script.toString());
      const judgement = script.judge();
      trialResults.push({
        role: 'schedule',
        ...judgement,
        history,
        faults: script.header.faults,
        durationMs: 50,
        ...trial,
      });
      for (const anomaly of judgement.anomalies) {
        const repro = await store(`repro/${place}-${index}.yaml`, 'consumer:\n  cwd: ../../service\n');
        anomalies.push({ ...anomaly, ...explain(script.header, script.events, anomaly), repro, history, trials: 1 });
      }
    }
    result.scenarios.push({
      ...{ file: 'a.yaml', broker: 'rabbitmq', tags: [], limits: [], notApplicable: [], durationMs: 100, expect },
      ...{
        ...foldTrials(expect, trialResults, given.unfinished),
        trials: tried.length,
        trialResults,
        anomalies,
        ...given,
      },
    });
  }
  await mkdir(out, { recursive: true });
  await writeResult(out, result);
  return result;
}
