import { readFile, stat, writeFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { InputError } from '../input-error.ts';
import { ANOMALY_KINDS, RESULT_VERSION, type RunResult, SWEEPS } from './result.ts';

const RESULT_FILE = 'result.json';

const verdict = z.enum(['pass', 'fail', 'inconclusive']);
const texts = z.array(z.string());
const inFolder = z
  .string()
  .refine((path) => !isAbsolute(path) && !path.split(/[\\/]/).includes('..'), 'must stay inside the out folder');
const anomaly = z.looseObject({ kind: z.enum(ANOMALY_KINDS), detail: z.string() });
const cell = z.looseObject({ sweep: z.enum(SWEEPS), step: z.string(), row: z.number() });

/** What merging and the reports cannot do without. Other fields pass through. */
const essentials = z.looseObject({
  version: z.literal(RESULT_VERSION),
  startedAt: z.string(),
  durationMs: z.number(),
  versions: z.record(z.string(), z.string()),
  shard: z.looseObject({ index: z.int().min(1), of: z.int().min(1).max(10_000), places: z.array(z.int()) }).optional(),
  scenarios: z.array(
    z.looseObject({
      name: z.string(),
      file: z.string(),
      broker: z.string(),
      verdict,
      asExpected: z.boolean(),
      expect: z.union([z.literal('pass'), z.array(z.enum(ANOMALY_KINDS))]),
      tags: texts,
      limits: texts,
      notApplicable: z.array(cell),
      anomalies: z.array(
        anomaly.extend({ cause: z.string(), remedy: z.string(), story: texts, repro: inFolder, history: inFolder }),
      ),
      trialResults: z.array(
        z.looseObject({
          verdict,
          anomalies: z.array(anomaly),
          doubts: texts,
          counts: z.looseObject({ messages: z.number() }),
          faults: z.array(z.looseObject({ do: z.string() })),
          cell: cell.optional(),
          history: inFolder,
          durationMs: z.number(),
        }),
      ),
    }),
  ),
});

export function writeResult(outDir: string, result: RunResult): Promise<void> {
  return writeFile(join(outDir, RESULT_FILE), `${JSON.stringify(result, null, 2)}\n`);
}

/** From an out folder, or from the file itself. */
export async function readResult(path: string): Promise<RunResult> {
  let value: { version?: unknown } | null;
  try {
    if ((await stat(path)).isDirectory()) path = join(path, RESULT_FILE);
    value = JSON.parse(await readFile(path, 'utf8')) as typeof value;
  } catch (cause) {
    throw new InputError(`Cannot read the result ${path}: ${(cause as Error).message}`, { cause });
  }
  if (typeof value?.version === 'number' && value.version > RESULT_VERSION) {
    throw new InputError(
      `${path} has result version ${value.version}, and this ackproof reads up to ${RESULT_VERSION}: update ackproof`,
    );
  }
  const [issue] = essentials.safeParse(value).error?.issues ?? [];
  if (issue) throw new InputError(`${path} is not an ackproof result: ${issue.path.join('.')}: ${issue.message}`);
  return value as RunResult;
}
