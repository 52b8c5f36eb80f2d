// One file can hold many scenarios: `extends` names a base, `variants` and `brokers` range over what differs.
import { basename, extname } from 'node:path';
import * as z from 'zod';
import { InputError } from '../input-error.ts';
import { isMapping, merge, problemAt, readLayer, resolveFrom, type Layer } from './layers.ts';
import { problemsOf } from './problems.ts';
import type { Written } from './schema.ts';
import { text } from '../values.ts';

const brokers = z
  .array(z.union([z.string(), z.looseObject({ kind: z.string() })]))
  .min(1)
  .optional()
  .describe('One scenario for each of these: a kind, or settings that are merged over "broker"');

export const fileKeys = {
  $schema: z.string().optional().describe('For editors'),
  extends: z.string().optional().describe('A file that this one is merged over'),
  brokers,
  variants: z
    .array(z.looseObject({ name: text, brokers }))
    .min(1)
    .optional()
    .describe('One scenario for each of these, merged over the rest of the file'),
  secrets: z
    .strictObject({ file: z.string(), scenario: text })
    .optional()
    .describe('In a repro file: the scenario from which values written as <secret> are taken'),
};

export interface Expanded {
  layers: Layer[];
  written: Written;
}

const mergeAll = (layers: Layer[]): Written => layers.reduce<Written>((merged, { data }) => merge(merged, data), {});

function withBases(file: string, seen: string[]): Layer[] {
  const layer = readLayer(file);
  const problems = problemsOf(z.looseObject(fileKeys), layer.data).problems;
  if (problems.length)
    throw new InputError(problems.map(({ path, says }) => problemAt([layer], path, says)).join('\n'));
  if (typeof layer.data.extends !== 'string') return [layer];
  const base = resolveFrom([layer], [], layer.data.extends);
  if (seen.includes(base))
    throw new InputError(problemAt([layer], ['extends'], 'the files extend each other in a circle'));
  return [...withBases(base, [...seen, base]), layer];
}

/** The layers for each entry of a list key, or just the given ones without that key. */
function range(layers: Layer[], key: 'variants' | 'brokers'): Layer[][] {
  const owner = layers.findLast(({ data }) => data[key] !== undefined);
  const entries = owner?.data[key];
  if (!owner || !Array.isArray(entries)) return [layers];
  return entries.map((entry: unknown, index) => {
    const data = isMapping(entry) ? entry : { kind: entry };
    const layer: Layer =
      key === 'variants'
        ? { data, source: owner.source, locate: (path) => owner.locate([key, index, ...path]) }
        : {
            data: { broker: data },
            source: owner.source,
            locate: (path) => owner.locate([key, index, ...path.slice(1)]),
          };
    return [...layers, layer];
  });
}

export function expand(file: string): Expanded[] {
  const files = withBases(file, [file]);
  const { name: title = basename(file, extname(file)), variants: siblings } = mergeAll(files);
  const variantNames = Array.isArray(siblings) ? siblings.map((variant: Written) => variant.name) : [];
  return range(files, 'variants').flatMap((withVariant) =>
    range(withVariant, 'brokers').map((layers) => {
      const written = mergeAll(layers);
      const kind = layers === withVariant ? '' : ` (${String((written.broker as Written).kind)})`;
      const named = (variant: unknown): string => `${String(title)}: ${String(variant)}${kind}`;
      if (withVariant !== files) written.name = named(written.name);
      else written.name = kind ? `${String(title)}${kind}` : title;
      if (variantNames.includes(written.fixes)) written.fixes = named(written.fixes);
      // Tags add up, so that a variant keeps those of its file.
      const tags = layers.flatMap(({ data }) => data.tags ?? []);
      if (tags.length) written.tags = [...new Set(tags)];
      for (const key of ['$schema', 'extends', 'brokers', 'variants']) delete written[key];
      return { layers, written };
    }),
  );
}
