import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { RunResult } from '../../harness/history/result.ts';
import { ackproof, kinds, readOut, run, scenarioFile, scratch, worker } from '../support/run.ts';

const outline = ({ scenarios }: RunResult) =>
  scenarios.map(({ name, verdict, asExpected, anomalies, trialResults }) => ({
    ...{ name, verdict, asExpected },
    causes: anomalies.map(({ causeId }) => causeId),
    cells: trialResults.flatMap(({ cell }) => (cell ? JSON.stringify(cell) : [])).sort(),
  }));

test('three shards, merged, give what one run gives, and the merged repro still runs', async () => {
  const faults = [{ before: 'ack', message: 1, do: 'kill' }];
  const file = scenarioFile({
    variants: [
      { name: 'safe', faults },
      { name: 'swept', sweep: ['error'], consumer: worker('--handler plain') },
      { name: 'expected', faults, consumer: worker('--handler plain'), expect: ['duplicate'] },
    ],
  });
  const [whole, ...shards] = await Promise.all([
    run([file]),
    ...[1, 2, 3].map((index) => run([file], ['--shard', `${index}/3`])),
  ]);
  const out = join(scratch(), 'merged', 'deeper');
  const folders = shards.map((shard) => shard.out);
  const merged = await ackproof(['report', ...folders, '--out', out, '--baseline', whole.out]);
  expect([merged.exitCode, whole.exitCode], merged.all).toEqual([1, 1]);
  expect(merged.all).not.toContain('newly');
  const { result, scenario } = readOut(out);
  expect(outline(result)).toEqual(outline(whole.result));

  const again = await run([join(out, scenario('swept').anomalies[0].repro)]);
  expect(kinds(again.result.scenarios[0])).toEqual(['duplicate']);

  const lacking = await ackproof(['report', folders[0], folders[2], '--out', join(scratch(), 'lacking')]);
  expect(lacking.exitCode).not.toBe(0);
  expect(lacking.all).toContain('shard 2/3 is missing');
});
