import { readdirSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { InputError } from '../input-error.ts';
import { expand, type Expanded } from './expand.ts';
import { isMapping, problemAt, readText, resolveFrom, valueAt, type Path } from './layers.ts';
import { problemsOf, type Problem } from './problems.ts';
import { holdsSql, ruleProblems, textsIn } from './rules.ts';
import { scenarioSchema, type Scenario, type Written } from './schema.ts';
import { SECRET } from './secrets.ts';
import { cutsPower } from './uses.ts';

const MOST_PROBLEMS = 10;

export function setAt(data: Written, path: Path, value: unknown): void {
  (valueAt(data, path.slice(0, -1)) as Record<PropertyKey, unknown>)[path.at(-1)!] = value;
}

/** Makes `written` stand alone: absolute folders, SQL files read in, and a repro file's secrets put back. */
function* resolveReferences({ layers, written }: Expanded, file: string): Generator<Problem> {
  const { secrets } = written;
  delete written.secrets;
  if (isMapping(written.consumer)) written.consumer.cwd ??= dirname(file);
  for (const [path, text] of [...textsIn(written)]) {
    const [section, key] = path;
    if (key === 'cwd' && (section === 'consumer' || section === 'producer')) {
      setAt(written, path, resolveFrom(layers, path, text));
    } else if (path.at(-1) === 'file' && holdsSql(path.slice(0, -1))) {
      try {
        setAt(written, path.slice(0, -1), readText(resolveFrom(layers, path, text)));
      } catch (error) {
        yield { path, says: `cannot be read: ${(error as Error).message}` };
      }
    } else if (text === SECRET && isMapping(secrets)) {
      const originals = expand(resolveFrom(layers, ['secrets'], String(secrets.file)));
      const value = valueAt(originals.find(({ written: { name } }) => name === secrets.scenario)?.written, path);
      if (value === undefined)
        yield { path, says: `this secret is no longer in ${String(secrets.file)}. Write its value here` };
      else setAt(written, path, value);
    }
  }
}

function check(expanded: Expanded, file: string): Scenario {
  expanded.written = structuredClone(expanded.written);
  const { layers, written } = expanded;
  const secretsIn = isMapping(written.secrets) ? resolveFrom(layers, ['secrets'], String(written.secrets.file)) : file;
  const unresolved = [...resolveReferences(expanded, file)];
  const { parsed, problems } = problemsOf(scenarioSchema, written);
  problems.push(...unresolved, ...(parsed ? ruleProblems(parsed) : []));
  if (parsed && !problems.length) return { ...parsed, file, secretsIn, losesPower: cutsPower(parsed), written };
  const lines = problems.slice(0, MOST_PROBLEMS).map(({ path, says }) => problemAt(layers, path, says));
  throw new InputError(lines.join('\n'));
}

/** In a folder, names that start with `_` or `.` are passed over, so a base file is not run by itself. */
function filesUnder(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => !/^[._]|^(node_modules|ackproof-report)$/.test(name))
    .filter((entry) => entry.isDirectory() || /\.ya?ml$/i.test(entry.name))
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
    .flatMap(({ name }) => filesUnder(join(path, name)));
}

/** Every scenario of these files and folders. Throws an InputError that names file, line and key. */
export function loadScenarios(paths: string[]): Scenario[] {
  const files = paths.flatMap((path) => {
    const found = filesUnder(resolve(path));
    if (!found.length) throw new InputError(`${path}: this folder has no .yaml or .yml file`);
    return found;
  });
  return [...new Set(files)].flatMap((file) => expand(file).map((expanded) => check(expanded, file)));
}

/** The same scenario with other keys, such as a generated schedule. An undefined value removes a key. */
export function derive(scenario: Scenario, changes: Written): Scenario {
  const written = JSON.parse(JSON.stringify({ ...scenario.written, ...changes })) as Written;
  const { file, secretsIn, losesPower } = scenario;
  const parsed = scenarioSchema.parse(written);
  return { ...parsed, file, secretsIn, losesPower: losesPower || cutsPower(parsed), written };
}
