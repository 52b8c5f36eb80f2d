// Turns the schema's complaints into words that say what to change.
import { closest, distance } from 'fastest-levenshtein';
import type * as z from 'zod';
import type { Path } from './layers.ts';

export interface Problem {
  path: Path;
  says: string;
}

export function unknownWord(what: string, word: string, known: string[]): string {
  const nearest = known.length ? closest(word.toLowerCase(), known) : undefined;
  const near =
    nearest !== undefined && distance(word.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, word.length / 2);
  return `unknown ${what} "${word}". ${near ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(', ')}`}`;
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
};

const spelt = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function wording(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const known = Object.keys((issue.inst as z.ZodObject).shape);
    return issue.keys.map((key) => unknownWord('key', key, known)).join('\n');
  }
  if (issue.input === undefined) return 'is missing';
  if (issue.code === 'invalid_type') return `must be ${TYPE_WORDS[issue.expected] ?? issue.expected}`;
  if (issue.code === 'invalid_value') return unknownWord('value', spelt(issue.input), issue.values.map(String));
  if (issue.code === 'too_big' && issue.origin === 'number') return `must be at most ${issue.maximum}`;
  if (issue.code === 'too_small' && issue.origin === 'number') return `must be at least ${issue.minimum}`;
  if (issue.code === 'invalid_union' && issue.discriminator) {
    const key = issue.discriminator;
    const known = (issue.inst as z.ZodDiscriminatedUnion<z.ZodObject[]>).options.map(({ shape }) =>
      String((shape[key] as z.ZodLiteral).value),
    );
    const given = (issue.input as Record<string, unknown>)[key];
    return given === undefined
      ? `is missing. Use one of: ${known.join(', ')}`
      : unknownWord('value', spelt(given), known);
  }
  return undefined;
}

function flatten(issue: z.core.$ZodIssue, parent: Path): Problem[] {
  const path = [...parent, ...issue.path];
  if (issue.code === 'unrecognized_keys') {
    return issue.message.split('\n').map((says, index) => ({ path: [...path, issue.keys[index] ?? ''], says }));
  }
  if (issue.code === 'invalid_key') return issue.issues.flatMap((inner) => flatten(inner, path));
  if (issue.code !== 'invalid_union' || !issue.errors.length) return [{ path, says: issue.message }];
  // Of the forms that a value may take, speak of the one that the user came nearest to.
  const forms = issue.errors.map((issues) => issues.flatMap((inner) => flatten(inner, path)));
  const wrongType = ({ says }: Problem): boolean =>
    Object.values(TYPE_WORDS).some((word) => says === `must be ${word}`);
  const nearest =
    forms.find((form) => form.some((problem) => problem.path.length > path.length)) ??
    forms.find((form) => form.some(({ says }) => says.includes('Did you mean'))) ??
    forms.findLast((form) => !form.every(wrongType));
  return nearest ?? (issue.message === 'Invalid input' ? (forms[0] ?? []) : [{ path, says: issue.message }]);
}

export function problemsOf<Schema extends z.ZodType>(
  schema: Schema,
  data: unknown,
): { parsed?: z.output<Schema>; problems: Problem[] } {
  // Compiling a parser costs more than it saves on one file.
  const result = schema.safeParse(data, { error: wording, jitless: true });
  if (result.success) return { parsed: result.data, problems: [] };
  const problems = result.error.issues.flatMap((issue) => flatten(issue, []));
  // A misspelt key is the cause of the missing one, so it comes first.
  return {
    problems: problems.sort((a, b) => Number(b.says.startsWith('unknown')) - Number(a.says.startsWith('unknown'))),
  };
}
