import { InputError } from '../input-error.ts';
import { TOUR } from '../package.ts';
import { loadScenarios } from '../scenario/load.ts';
import { unknownWord } from '../scenario/problems.ts';
import type { Scenario } from '../scenario/schema.ts';

export interface Selection {
  tag?: string[];
  skipTag?: string[];
}

export function select(paths: string[], { tag: wanted, skipTag = [] }: Selection): Scenario[] {
  const scenarios = loadScenarios(paths.length ? paths : [TOUR]);
  const known = [...new Set(scenarios.flatMap(({ tags }) => tags))];
  const unknown = wanted?.find((tag) => !known.includes(tag));
  if (unknown !== undefined)
    throw new InputError(known.length ? unknownWord('tag', unknown, known) : 'these scenarios have no tags');
  const chosen = scenarios.filter(
    ({ tags }) => (!wanted || tags.some((tag) => wanted.includes(tag))) && !tags.some((tag) => skipTag.includes(tag)),
  );
  if (!chosen.length) throw new InputError('the tags leave no scenario to run');
  return chosen;
}
