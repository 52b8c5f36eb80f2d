// Puts results together: the shards of one run into what that run would have given, and other runs after it.
import type { Finding, RunResult, ScenarioResult } from '../history/result.ts';
import { InputError } from '../input-error.ts';
import { causeKey, foldTrials } from './fold.ts';

export function mergeResults(results: RunResult[]): RunResult {
  const [first] = results as [RunResult];
  const shards = results.filter(({ shard }) => shard).sort((a, b) => a.shard!.index - b.shard!.index);
  const missingShards = [...findMissing(shards), ...results.flatMap((result) => result.missingShards ?? [])];
  const starts = results.map(({ startedAt }) => startedAt).sort();
  const programs = unique(results.flatMap(({ versions }) => Object.keys(versions)));
  const versionOf = (name: string): string =>
    unique(results.flatMap(({ versions }) => versions[name] ?? [])).join(', ');
  return {
    version: first.version,
    startedAt: starts[0]!,
    durationMs: Math.max(...results.map(({ durationMs }) => durationMs)),
    runtime: first.runtime,
    seed: first.seed,
    versions: Object.fromEntries(programs.map((name) => [name, versionOf(name)])),
    parts: results.flatMap(({ parts, runtime, seed }) => parts ?? { runtime, seed }),
    partial: results.some(({ partial }) => partial) || missingShards.length > 0 || undefined,
    missingShards: missingShards.length > 0 ? missingShards : undefined,
    scenarios: [
      ...mergeShards(shards, missingShards),
      ...results.flatMap(({ shard, scenarios }) => (shard ? [] : scenarios)),
    ],
  };
}

/** Such as "2/3". Throws where the shards cannot be of one run. */
function findMissing(results: RunResult[]): string[] {
  const shards = results.map(({ shard }) => shard!);
  const of = shards[0]?.of ?? 0;
  for (const [place, shard] of shards.entries()) {
    if (shard.of !== of || shard.selection !== shards[0]!.selection) {
      throw new InputError('These shards are of different runs: their scenarios or their number of shards differ.');
    }
    if (shard.index === shards[place - 1]?.index) throw new InputError(`Shard ${shard.index}/${of} is given twice.`);
  }
  const all = Array.from({ length: of }, (_, index) => index + 1);
  return all.filter((index) => !shards.some((shard) => shard.index === index)).map((index) => `${index}/${of}`);
}

function mergeShards(shards: RunResult[], missing: string[]): ScenarioResult[] {
  const shares: ScenarioResult[][] = [];
  for (const { shard, scenarios } of shards) {
    scenarios.forEach((scenario, index) => (shares[shard!.places[index]!] ??= []).push(scenario));
  }
  return shares.flatMap((each) => mergeShares(each, missing));
}

function mergeShares(shares: ScenarioResult[], missing: string[]): ScenarioResult {
  const [first] = shares as [ScenarioResult];
  const trialResults = shares.flatMap((share) => share.trialResults);
  const lacksAShare = missing.length > 0 && trialResults.some(({ role }) => role === 'sweep');
  const unfinished =
    shares.find((share) => share.unfinished)?.unfinished ??
    (lacksAShare ? `A share of its sweep is missing: shard ${missing.join(', ')}.` : undefined);
  return {
    ...first,
    ...foldTrials(first.expect, trialResults, unfinished),
    unfinished,
    notRun: shares.every(({ notRun }) => notRun) || undefined,
    trials: trialResults.length,
    trialResults,
    anomalies: mergeFindings(shares.flatMap(({ anomalies }) => anomalies)),
    notApplicable: [
      ...new Map(shares.flatMap((share) => share.notApplicable).map((cell) => [JSON.stringify(cell), cell])).values(),
    ],
    limits: unique(shares.flatMap(({ limits }) => limits)),
    durationMs: Math.max(...shares.map(({ durationMs }) => durationMs)),
  };
}

function mergeFindings(findings: Finding[]): Finding[] {
  const byCause = new Map<string, Finding>();
  for (const finding of findings) {
    const known = byCause.get(causeKey(finding));
    byCause.set(causeKey(finding), known ? { ...known, trials: known.trials + finding.trials } : finding);
  }
  return [...byCause.values()];
}

function unique<Item>(items: Item[]): Item[] {
  return [...new Set(items)];
}
