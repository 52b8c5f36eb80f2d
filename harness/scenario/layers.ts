// A scenario is put together from layers: the files that it extends, its own file, a variant, a broker of a range.
import { readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { isMap, isNode, isScalar, LineCounter, parseDocument, visit, type Document } from 'yaml';
import { InputError } from '../input-error.ts';
import { LIMITS, type Written } from './schema.ts';

export type Path = PropertyKey[];

export interface Source {
  file: string;
  document: Document;
  lines: LineCounter;
}

export interface Layer {
  data: Written;
  source: Source;
  /** The place in the file of a key of `data`. */
  locate(path: Path): Path;
}

export const isMapping = (value: unknown): value is Written =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const valueAt = (data: unknown, path: Path): unknown =>
  path.reduce((value: unknown, key) => (value as Record<PropertyKey, unknown> | null | undefined)?.[key], data);

const shown = (file: string): string => (relative('', file).startsWith('..') ? file : relative('', file));

export function readText(file: string): string {
  if (statSync(file).size > LIMITS.fileBytes) throw new Error(`it is larger than ${LIMITS.fileBytes} bytes`);
  return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
}

/** As numbers, a version 1.10 and a PIN 007 would reach the consumer as 1.1 and 7. */
function keepSpelling(document: Document): void {
  visit(document, {
    Pair(_index, { key, value }) {
      if (!isScalar(key) || (key.value !== 'env' && key.value !== 'headers') || !isMap(value)) return;
      for (const { value: entry } of value.items)
        if (isScalar(entry) && entry.value !== null) entry.value = entry.source;
    },
  });
}

export function readLayer(file: string): Layer {
  const lines = new LineCounter();
  let data: unknown;
  let document: Document;
  try {
    document = parseDocument(readText(file), { lineCounter: lines, merge: true, prettyErrors: false });
    keepSpelling(document);
    if (!document.errors.length) data = document.toJS({ maxAliasCount: LIMITS.aliases });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'ENOENT' ? 'no such file' : code?.includes('ENCODING') ? 'save it as UTF-8' : message;
    throw new InputError(`${shown(file)}: cannot be read: ${reason}`);
  }
  const [error] = document.errors;
  if (error)
    throw new InputError(`${shown(file)}:${lines.linePos(error.pos[0]).line}: not valid YAML: ${error.message}`);
  if (!isMapping(data))
    throw new InputError(`${shown(file)}:1: a scenario is a mapping with broker, consumer and effects`);
  return { data, source: { file, document, lines }, locate: (path) => path };
}

/** Later layers win. Mappings merge, null removes a key, and anything else replaces. */
export function merge(under: Written, over: Written): Written {
  const merged = { ...under };
  for (const [key, value] of Object.entries(over)) {
    const old = merged[key];
    if (value === null) delete merged[key];
    else merged[key] = isMapping(value) ? merge(isMapping(old) ? old : {}, value) : value;
  }
  return merged;
}

/** The last layer that has the key, or the most of the way to it. */
function originOf(layers: Layer[], path: Path): { layer: Layer; known: Path } {
  for (let length = path.length; ; length--) {
    const known = path.slice(0, length);
    const layer = layers.findLast(({ data }) => valueAt(data, known) !== undefined);
    if (layer) return { layer, known };
  }
}

/** A path in a file is relative to the file that has it. */
export function resolveFrom(layers: Layer[], key: Path, value: string): string {
  return resolve(dirname(originOf(layers, key).layer.source.file), value);
}

function offsetOf({ document }: Source, path: Path): number {
  if (!path.length) return 0;
  const parent = path.length > 1 ? document.getIn(path.slice(0, -1), true) : document.contents;
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === String(path.at(-1)))?.key
    : document.getIn(path, true);
  return isNode(node) && node.range ? node.range[0] : offsetOf({ document } as Source, path.slice(0, -1));
}

/** "file:line: key: problem" */
export function problemAt(layers: Layer[], path: Path, problem: string): string {
  const { layer, known } = originOf(layers, path);
  const { line } = layer.source.lines.linePos(offsetOf(layer.source, layer.locate(known)));
  const key = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part)}`)).join('');
  return `${shown(layer.source.file)}:${line}: ${key.slice(1)}: ${problem}`;
}
