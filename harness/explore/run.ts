// A run: scenarios in, and a result with its files in the out folder.
import { createHash, randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import { compare } from '../../reports/baseline.ts';
import { writeReports } from '../../reports/index.ts';
import { writeResult } from '../history/result-file.ts';
import { RESULT_VERSION, type RunResult, type ScenarioResult } from '../history/result.ts';
import { VERSION } from '../package.ts';
import { settleAll } from '../runtime/cleanup.ts';
import type { Scenario } from '../scenario/schema.ts';
import { Lab, type LabOptions } from '../trial/lab/lab.ts';
import { Audit, type RunContext } from './audit.ts';
import { claimOutFolder, ScenarioFolder } from './out-folder.ts';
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
  /** Each scenario has the whole machine. */
  oneAtATime?: boolean;
}

/**
 * Scenarios that can use the same servers run as a group, so those are started once and stopped soon. Groups run side by
 * side, since within one the trials may have to take turns. The results are in the order given.
 */
async function byServers(
  lab: Lab,
  scenarios: Scenario[],
  oneAtATime: boolean,
  runOne: (scenario: Scenario) => Promise<ScenarioResult>,
): Promise<ScenarioResult[]> {
  const servers = await Promise.all(scenarios.map((scenario) => lab.serversOf(scenario)));
  const atOnce = oneAtATime ? 1 : lab.jobs;
  const results: ScenarioResult[] = [];
  const runGroup = async (group: string): Promise<void> => {
    const inGroup = pLimit(atOnce);
    const places = [...servers.keys()].filter((place) => servers[place] === group);
    await Promise.all(places.map((place) => inGroup(async () => (results[place] = await runOne(scenarios[place]!)))));
    lab.warm.stop(group);
  };
  const groups = pLimit(atOnce);
  await Promise.all([...new Set(servers)].map((group) => groups(runGroup, group)));
  return results;
}

export async function runScenarios(
  all: Scenario[],
  options: RunOptions,
  method: Method = { examine: auditScenario },
): Promise<RunResult> {
  const { repeat = 1, seed = randomInt(2 ** 31), runtime = 'auto', shard, signal, inspect, onTrial } = options;
  const outDir = options.out ?? 'ackproof-report';
  const out = resolve(outDir);
  const claim = await claimOutFolder(out);
  const [startedAt, began] = [new Date().toISOString(), performance.now()];
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const interrupt = (): void => stop.abort('The run was interrupted.');
  signal?.addEventListener('abort', interrupt);
  if (signal?.aborted) interrupt();

  const chosen = inShard(all, shard);
  // After a build that fails, the run would wait for servers that it does not need.
  const first = stop.signal.aborted || chosen[0]?.consumer.build ? undefined : chosen[0];
  const lab = await Lab.open({ ...options, runtime }, first);
  let disposed: Promise<void> | undefined;
  try {
    const run: RunContext = { lab, repeat, shard, stop, inspect, onTrial };
    const runOne = async (scenario: Scenario): Promise<ScenarioResult> => {
      const namesakes = all.filter(({ name }) => name === scenario.name);
      const audit = new Audit(
        run,
        scenario,
        new ScenarioFolder(out, scenario.name, `${namesakes.indexOf(scenario)} ${shard?.index}${claim.apart}`),
      );
      await method.examine(audit, seed);
      const result = await audit.finish();
      options.onScenario?.(result);
      return result;
    };
    const scenarios = await byServers(lab, chosen, method.oneAtATime ?? false, runOne);
    const result: RunResult = {
      version: RESULT_VERSION,
      startedAt,
      durationMs: Math.round(performance.now() - began),
      runtime: lab.runtime.kind,
      seed,
      versions: { ackproof: VERSION, ...lab.warm.versions },
      out: relative('', out),
      shard: shard && { ...shard, selection: hashOf(all), places: chosen.map((scenario) => all.indexOf(scenario)) },
      partial: stop.signal.aborted || undefined,
      scenarios,
    };
    const written = writeResult(out, result).then(() =>
      writeReports(outDir, result, options.baseline && compare(options.baseline, result)),
    );
    await settleAll([written, (disposed = lab.dispose())]);
    return result;
  } finally {
    signal?.removeEventListener('abort', interrupt);
    await Promise.all([disposed ?? lab.dispose(), claim.release()]);
  }
}
