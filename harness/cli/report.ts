import { mkdir, realpath } from 'node:fs/promises';
import { dirname, relative } from 'node:path';
import { compare } from '../../reports/baseline.ts';
import { writeReports } from '../../reports/index.ts';
import { formatChanges, formatScenario, formatSummary } from '../../reports/terminal.ts';
import { exitCodeOf } from '../check/fold.ts';
import { mergeResults } from '../check/merge.ts';
import { gatherFiles, type Stored } from '../explore/gather.ts';
import { readResult, writeResult } from '../history/result-file.ts';
import { InputError } from '../input-error.ts';

export interface ReportFlags {
  out: string;
  baseline?: string;
}

/** Exits as one run of all these results would have. */
export async function report(folders: string[], { out, baseline }: ReportFlags): Promise<number> {
  const earlier = baseline === undefined ? undefined : await readResult(baseline);
  const stored = await Promise.all(folders.map(load));
  const merge = (): ReturnType<typeof mergeResults> => mergeResults(stored.map(({ result }) => result));
  // Refuses shards that do not belong together, before anything is written.
  let result = merge();
  await mkdir(out, { recursive: true }).catch((error: Error) => {
    throw new InputError(`the out folder cannot be made: ${error.message}`);
  });
  const target = await realpath(out);
  if (stored.every(({ folder }) => folder !== target)) {
    await gatherFiles(stored, out);
    result = { ...merge(), out: relative('', out) };
    await writeResult(out, result);
  } else if (stored.length > 1) {
    throw new InputError(`${out} is one of the results to merge, and would be written over: choose another --out`);
  }

  const changes = earlier && compare(earlier, result);
  await writeReports(out, result, changes);
  for (const scenario of result.scenarios) if (!scenario.asExpected) console.log(formatScenario(scenario, out));
  if (changes) console.log(formatChanges(changes));
  console.log(formatSummary(result, out));
  return exitCodeOf(result);
}

async function load(path: string): Promise<Stored> {
  const result = await readResult(path);
  return { result, folder: await realpath(path.endsWith('.json') ? dirname(path) : path) };
}
