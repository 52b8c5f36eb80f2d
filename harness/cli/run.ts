import type { Method, RunOptions } from '../explore/run.ts';
import type { Scenario } from '../scenario/schema.ts';
import { select, type Selection } from './select.ts';

export interface RunFlags
  extends Selection, Pick<RunOptions, 'runtime' | 'attach' | 'repeat' | 'seed' | 'jobs' | 'shard'> {
  out: string;
  baseline?: string;
  pauseOnFailure?: boolean;
}

const SAME_INTERRUPT_MS = 1000;

/** Runs with the terminal as its audience, and gives the exit code. */
export async function runInTerminal(scenarios: Scenario[], flags: RunFlags, method?: Method): Promise<number> {
  // Read first: the baseline may be what this run is about to write over.
  const baseline =
    flags.baseline === undefined
      ? undefined
      : await (await import('../history/result-file.ts')).readResult(flags.baseline);
  const [
    { runScenarios },
    { Progress },
    { formatChanges, formatScenario, formatSummary },
    { exitCodeOf },
    { pauseOnce },
  ] = await Promise.all([
    import('../explore/run.ts'),
    import('./progress.ts'),
    import('../../reports/terminal.ts'),
    import('../check/fold.ts'),
    import('./pause.ts'),
  ]);
  const progress = new Progress(scenarios.length);
  const interrupted = new AbortController();
  let interruptedAt = -Infinity;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => {
      // npm and `timeout` pass on a signal that the whole group gets, so one Ctrl-C can arrive twice.
      if (performance.now() - interruptedAt < SAME_INTERRUPT_MS) return;
      // The reaper removes what is left, so a second signal need not wait.
      if (interrupted.signal.aborted) process.exit(3);
      interruptedAt = performance.now();
      progress.note('Stopping, and writing the results so far. Interrupt again to leave at once.');
      interrupted.abort();
    });
  }
  const options: RunOptions = {
    ...flags,
    baseline,
    signal: interrupted.signal,
    inspect: flags.pauseOnFailure ? pauseOnce((line) => progress.note(line), interrupted.signal) : undefined,
    onProgress: (line) => progress.note(line),
    onTrial: (trial) => progress.trial(trial),
    onScenario: (result) => progress.finish(result.name, formatScenario(result, flags.out)),
  };
  const result = await runScenarios(scenarios, options, method).finally(() => progress.close());
  if (baseline) console.log(formatChanges((await import('../../reports/baseline.ts')).compare(baseline, result)));
  console.log(formatSummary(result, flags.out));
  return exitCodeOf(result);
}

export const run = (paths: string[], flags: RunFlags): Promise<number> => runInTerminal(select(paths, flags), flags);
