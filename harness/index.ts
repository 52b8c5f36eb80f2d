// The library: run scenarios from a test, and get what the command line writes to result.json.
import { runScenarios } from './explore/run.ts';
import type { RunResult, ScenarioResult } from './history/result.ts';
import { loadScenarios } from './scenario/load.ts';

export { checkHistory as check } from './check/stored.ts';
export type * from './history/result.ts';
export { InputError } from './input-error.ts';

// Spelt out, so that a user's compiler need not load the harness's inner types, and those of its libraries.
export interface RunOptions {
  /** Default: `ackproof-report`. */
  out?: string;
  runtime?: 'auto' | 'containers' | 'native';
  /** Use the servers of the standing lab in compose/. */
  attach?: boolean;
  repeat?: number;
  seed?: number;
  /** How many trials run at once. */
  jobs?: number;
  /** Ends the run early. The result then has what was finished, and says that it is partial. */
  signal?: AbortSignal;
  onScenario?: (result: ScenarioResult) => void;
}

/** Rejects with an InputError for a bad file. A failed scenario is in the result, and no error. */
export async function run(filesOrFolders: string | string[], options: RunOptions = {}): Promise<RunResult> {
  return runScenarios(loadScenarios([filesOrFolders].flat()), options);
}
