import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ackproof, readOut, ROOT, run, scenarioFile, scratch } from '../support/run.ts';

test('the search finds a flaw that takes two faults, and shrinks it to a case that repeats', async () => {
  const out = scratch();
  const file = join(ROOT, 'scenarios/search/two-faults.yaml');
  await ackproof(['explore', file, '--tag', 'give-up', '--seed', '1', '--budget', '2m', '--out', out]);
  const [{ anomalies, search }] = readOut(out).result.scenarios;
  expect(anomalies).toMatchObject([{ kind: 'lost' }]);
  expect(search.shrunk).toEqual({ faults: 2, messages: 1, failed: 20, of: 20 });

  const repro = join(out, anomalies[0].repro);
  expect(parse(readFileSync(repro, 'utf8')).faults).toHaveLength(2);
  expect(await run([repro], [], { cwd: scratch() })).toMatchObject({
    exitCode: 1,
    result: { scenarios: [{ anomalies: [{ kind: 'lost' }] }] },
  });
});

test('the search finds nothing in a safe consumer, and says what it covered', async () => {
  const out = scratch();
  const file = scenarioFile({ broker: { kind: 'jetstream', consumer: { ack_wait: '2s' } } });
  const { exitCode, all } = await ackproof(['explore', file, '--seed', '1', '--budget', '10s', '--out', out]);
  expect(exitCode, all).toBe(0);
  expect(readOut(out).result.scenarios[0].search.pairs.tried).toBeGreaterThan(0);
  expect(all).toMatch(/tried \d+ of \d+ pairs/);
});
