// The library: run scenarios from a test, and get what the command line writes to result.json.
import { runScenarios, type RunOptions as AllOptions } from './explore/run.ts';
import type { RunResult } from './history/result.ts';
import { loadScenarios } from './scenario/load.ts';

export { checkHistory as check } from './check/stored.ts';
export type * from './history/result.ts';
export { InputError } from './input-error.ts';

export type RunOptions = Pick<
  AllOptions,
  'out' | 'runtime' | 'attach' | 'repeat' | 'seed' | 'jobs' | 'signal' | 'onScenario'
>;

/** Rejects with an InputError for a bad file. A failed scenario is in the result, and no error. */
export async function run(filesOrFolders: string | string[], options: RunOptions = {}): Promise<RunResult> {
  return runScenarios(loadScenarios([filesOrFolders].flat()), options);
}
