import { dirname, relative, resolve } from 'node:path';
import { Document, isMap, isSeq, parseDocument } from 'yaml';
import type { Anomaly, Explanation } from '../history/result.ts';
import { valueAt } from '../scenario/layers.ts';
import { setAt } from '../scenario/load.ts';
import type { Scenario } from '../scenario/schema.ts';
import { SECRET, secretPaths } from '../scenario/secrets.ts';

const FOLDERS = [
  ['consumer', 'cwd'],
  ['producer', 'cwd'],
];

/** An ordinary scenario file, to be stored at `path`. It expects a pass, so once the flaw is mended it is a regression test. */
export function reproText(scenario: Scenario, path: string, finding: Anomaly & Explanation): string {
  const fromHere = (absolute: string): string => relative(dirname(path), absolute) || '.';
  const written = structuredClone(scenario.written);
  for (const key of ['expect', 'fixes', 'myth', 'tags']) delete written[key];
  for (const cwd of FOLDERS) {
    const folder = valueAt(written, cwd);
    if (typeof folder === 'string') setAt(written, cwd, fromHere(folder));
  }
  const secrets = secretPaths(scenario);
  for (const secret of secrets) setAt(written, secret, SECRET);
  if (secrets.length) written.secrets = { file: fromHere(scenario.secretsIn), scenario: scenario.name };

  const document = new Document({ name: scenario.name, ...written });
  document.commentBefore = ` ${finding.kind}: ${finding.cause}\n ${finding.remedy}`;
  const faults = document.get('faults');
  for (const fault of isSeq(faults) ? faults.items : []) if (isMap(fault)) fault.flow = true;
  return document.toString({ lineWidth: 0 });
}

/** The text of a repro file that was written at `from`, to be stored at `to`. */
export function movedRepro(text: string, from: string, to: string): string {
  const document = parseDocument(text);
  if (document.errors.length) return text;
  for (const key of [...FOLDERS, ['secrets', 'file']]) {
    const path = document.getIn(key);
    if (typeof path === 'string') document.setIn(key, relative(dirname(to), resolve(dirname(from), path)) || '.');
  }
  return document.toString({ lineWidth: 0 });
}
