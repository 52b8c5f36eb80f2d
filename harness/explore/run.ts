// A run: scenarios in, and a result with its files in the out folder.
import { createHash, randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { compare } from '../../reports/baseline.ts';
import { writeReports } from '../../reports/index.ts';
import { writeResult } from '../history/result-file.ts';
import { RESULT_VERSION, type RunResult, type ScenarioResult } from '../history/result.ts';
import { InputError } from '../input-error.ts';
import { VERSION } from '../package.ts';
import type { Scenario } from '../scenario/schema.ts';
import { Lab, type LabOptions } from '../trial/lab/lab.ts';
import { Audit, type RunContext } from './audit.ts';
import { ScenarioFolder } from './out-folder.ts';
import { auditScenario } from './scenario.ts';

export interface RunOptions
  extends Partial<LabOptions>, Partial<Pick<RunContext, 'repeat' | 'shard' | 'inspect' | 'onTrial'>> {
  /** Default: `ackproof-report`. */
  out?: string;
  seed?: number;
  /** An earlier result, for the reports to compare this one with. */
  baseline?: RunResult;
  /** Ends the run early. The result then has what was finished, and says that it is partial. */
  signal?: AbortSignal;
  onScenario?: (result: ScenarioResult) => void;
}

/** Every shard has a share of each sweep. The other scenarios are dealt out in turn. */
function inShard(scenarios: Scenario[], shard: RunOptions['shard']): Scenario[] {
  const explicit = scenarios.filter(({ faults }) => faults);
  return scenarios.filter(
    (scenario) => !shard || !scenario.faults || explicit.indexOf(scenario) % shard.of === shard.index - 1,
  );
}

/** Shards can be merged only if each chose its share from the same list. */
function hashOf(scenarios: Scenario[]): string {
  const list = scenarios.map(({ name, faults, expect }) => [name, !faults, expect]);
  return createHash('sha1').update(JSON.stringify(list)).digest('hex').slice(0, 12);
}

/** What is done with each scenario. */
export interface Method {
  examine(audit: Audit, seed: number): Promise<void>;
  /** How many scenarios at once. Default: more than the jobs, since some wait for their turn at a broker. */
  atOnce?: number;
}

export async function runScenarios(
  all: Scenario[],
  options: RunOptions,
  method: Method = { examine: auditScenario },
): Promise<RunResult> {
  const { repeat = 1, seed = randomInt(2 ** 31), runtime = 'auto', shard, signal, inspect, onTrial } = options;
  const outDir = options.out ?? 'ackproof-report';
  const out = resolve(outDir);
  await mkdir(out, { recursive: true }).catch((error: Error) => {
    throw new InputError(`the out folder cannot be made: ${error.message}`);
  });
  const [startedAt, began] = [new Date().toISOString(), performance.now()];
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const interrupt = (): void => stop.abort('The run was interrupted.');
  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();

  const lab = await Lab.open({ ...options, runtime });
  try {
    const run: RunContext = { lab, repeat, shard, stop, inspect, onTrial };
    const chosen = inShard(all, shard);
    const releases = await Promise.all(chosen.map((scenario) => lab.expect(scenario)));
    const limit = pLimit(method.atOnce ?? 2 * lab.jobs);
    const runOne = async (scenario: Scenario, index: number): Promise<ScenarioResult> => {
      const namesakes = all.filter(({ name }) => name === scenario.name);
      const audit = new Audit(
        run,
        scenario,
        new ScenarioFolder(out, scenario.name, `${namesakes.indexOf(scenario)} ${shard?.index}`),
      );
      await method.examine(audit, seed);
      const result = await audit.finish();
      releases[index]!();
      options.onScenario?.(result);
      return result;
    };
    const scenarios = await Promise.all(chosen.map((scenario, index) => limit(runOne, scenario, index)));
    const result: RunResult = {
      ...{
        version: RESULT_VERSION,
        startedAt,
        durationMs: Math.round(performance.now() - began),
        runtime: lab.runtime.kind,
      },
      ...{
        seed,
        versions: { ackproof: VERSION, ...lab.versions },
        out: relative('', out),
        shard: shard && { ...shard, selection: hashOf(all), places: chosen.map((scenario) => all.indexOf(scenario)) },
        partial: stop.signal.aborted || undefined,
        scenarios,
      },
    };
    await writeResult(out, result);
    await writeReports(outDir, result, options.baseline && compare(options.baseline, result));
    return result;
  } finally {
    signal?.removeEventListener('abort', interrupt);
    await lab.dispose();
  }
}
