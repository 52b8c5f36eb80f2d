import { InputError } from '../input-error.ts';
import { problemsOf } from '../scenario/problems.ts';
import { duration } from '../values.ts';
import { runInTerminal, type RunFlags } from './run.ts';
import { select } from './select.ts';

export interface ExploreFlags extends RunFlags {
  budget: string;
}

export async function explore(paths: string[], flags: ExploreFlags): Promise<number> {
  const { parsed: budgetMs, problems } = problemsOf(duration, flags.budget);
  if (!budgetMs) throw new InputError(`--budget ${problems[0]?.says ?? 'must be more than 0'}`);
  const scenarios = select(paths, flags);
  const { search } = await import('../explore/search/search.ts');
  return runInTerminal(scenarios, flags, { examine: (audit, seed) => search(audit, seed, budgetMs), oneAtATime: true });
}
