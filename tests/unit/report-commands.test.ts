import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { checkHistory } from '../../harness/check/stored.ts';
import { report } from '../../harness/cli/report.ts';
import { trace } from '../../harness/cli/trace.ts';
import { readResult } from '../../harness/history/result-file.ts';
import { InputError } from '../../harness/input-error.ts';
import { compare } from '../../reports/baseline.ts';
import {
  duplicating,
  type Scenario,
  scratch,
  storeRun,
  surviving,
  type Trial,
  unfinished,
} from '../support/results.ts';

const newPath = await scratch();
const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
const printed = () => log.mock.calls.join('\n');
afterEach(() => void log.mockClear());

const swept = (script: Trial['script'], step: string): Trial => ({
  script,
  role: 'sweep',
  round: 1,
  cell: { sweep: 'crash', step, row: 0, variant: 'before' },
});

/** Two scenarios with a schedule, and between them a sweep whose flaw shows only in the second and third shard. */
async function shards(selection = 'same'): Promise<string[]> {
  const sweep = (...tried: Trial[]): Scenario => ({ name: 'swept', expect: ['duplicate'], tried });
  const plain = (name: string): Scenario => ({ name, tried: [{ script: surviving() }] });
  const shares: [number[], Scenario[]][] = [
    [
      [0, 1],
      [plain('first'), sweep(swept(surviving(), 'deliver'))],
    ],
    [
      [1, 2],
      [sweep(swept(duplicating(), 'ack')), plain('last')],
    ],
    [[1], [sweep(swept(duplicating(), 'commit'))]],
  ];
  const folders = shares.map(newPath);
  for (const [index, [places, scenarios]] of shares.entries()) {
    await storeRun(folders[index]!, scenarios, { shard: { index: index + 1, of: 3, selection, places } });
  }
  return folders;
}

describe('report', () => {
  test('merges shards in any order into what one run gives, with its files', async () => {
    const [folders, out] = [await shards(), join(newPath(), 'deeper')];
    expect(await report(folders.toReversed(), { out })).toBe(0);
    const { scenarios } = await readResult(out);
    expect(scenarios.map(({ name, verdict, asExpected, trials }) => [name, verdict, asExpected, trials])).toEqual([
      ['first', 'pass', true, 1],
      ['swept', 'fail', true, 3],
      ['last', 'pass', true, 1],
    ]);
    expect(scenarios[1]!.anomalies).toMatchObject([{ causeId: 'no-dedupe', trials: 2 }]);
    for (const { history, verdict } of scenarios.flatMap(({ trialResults }) => trialResults)) {
      expect((await checkHistory(join(out, history))).verdict).toBe(verdict);
    }
    const repro = join(out, scenarios[1]!.anomalies[0]!.repro);
    expect(resolve(dirname(repro), parse(await readFile(repro, 'utf8')).consumer.cwd)).toBe(
      resolve(folders[1]!, '../service'),
    );
  });

  test('fails when a shard is missing, and says so in each format', async () => {
    const out = newPath();
    expect(await report((await shards()).slice(0, 2), { out })).toBe(3);
    expect((await readResult(out)).scenarios[1]).toMatchObject({ asExpected: false });
    const files = await Promise.all(
      ['index.html', 'junit.xml', 'summary.md'].map((name) => readFile(join(out, name), 'utf8')),
    );
    for (const text of [printed(), ...files]) expect(text).toContain('shard 3/3 is missing');
    expect(await report([out], { out: newPath() })).toBe(3);
  });

  test('refuses shards that do not belong together, and writes over none', async () => {
    const [[first, second, third], [, stranger]] = [await shards(), await shards('other')];
    await expect(report([first!, first!], { out: newPath() })).rejects.toThrow('Shard 1/3 is given twice');
    await expect(report([first!, stranger!, third!], { out: newPath() })).rejects.toThrow('of different runs');
    await expect(report([first!, second!, third!], { out: first! })).rejects.toThrow('would be written over');
  });

  test.each<[string, (text: string) => string]>([
    ['Cannot read the result', (text) => text.slice(0, 50)],
    ['is not an ackproof result', () => '[]'],
    ['has result version 2', (text) => text.replace('"version": 1', '"version": 2')],
    ['must stay inside the out folder', (text) => text.replace('"histories/', '"../')],
  ])('%s', async (message, spoil) => {
    const folder = newPath();
    await storeRun(folder, [{ name: 'a', tried: [{ script: surviving() }] }]);
    await writeFile(join(folder, 'result.json'), spoil(await readFile(join(folder, 'result.json'), 'utf8')));
    const reported = report([folder], { out: newPath() });
    await expect(reported).rejects.toThrow(InputError);
    await expect(reported).rejects.toThrow(message);
  });

  test('compares with a baseline', async () => {
    const passing = (name: string, recoveryMs = 100): Scenario => ({
      name,
      tried: [{ script: surviving(), recoveryMs }],
    });
    const failing = (name: string): Scenario => ({ name, tried: [{ script: duplicating() }] });
    const [earlier, now] = [newPath(), newPath()];
    const before = await storeRun(earlier, [
      ...['broke', 'wavers', 'slower', 'noisy', 'unsure', 'gone'].map((name) => passing(name)),
      ...['mended', 'still broken'].map(failing),
    ]);
    const after = await storeRun(now, [
      ...['broke', 'still broken'].map(failing),
      ...[passing('mended'), passing('slower', 900), passing('noisy', 400), passing('new')],
      { name: 'unsure', tried: [{ script: unfinished() }] },
      {
        name: 'wavers',
        tried: [
          { script: surviving(), round: 1 },
          { script: duplicating(), round: 2 },
        ],
      },
    ]);
    expect(compare(before, after).map(({ kind, scenario }) => `${kind}: ${scenario.name}`)).toEqual([
      'newly failing: broke',
      'newly failing: wavers',
      'newly inconclusive: unsure',
      'flaky: wavers',
      'slower to recover: slower',
      'no longer run: gone',
      'mended: mended',
    ]);
    expect(await report([now], { out: now, baseline: earlier })).toBe(1);
    const files = await Promise.all(['index.html', 'summary.md'].map((name) => readFile(join(now, name), 'utf8')));
    for (const text of [printed(), ...files]) expect(text).toContain('was 100 ms; now 900 ms');
  });
});

describe('trace', async () => {
  const out = newPath();
  await storeRun(out, [{ name: 'a', tried: [{ script: surviving() }, { script: duplicating() }] }]);

  test.each(['a', '1'])('tells the life of message %s in order', async (message) => {
    expect(await trace(out, message)).toBe(0);
    const lines = printed().split('\n').slice(1);
    expect(lines.map((line) => line.replace(/^ *[\d.]+ ms . /, ''))).toEqual([
      'message 1 is a',
      'producer published to payments',
      'the publish was confirmed',
      'the broker sent it to consumer-1.1',
      'consumer-1.1 sent insert into grants values ($1, 10)',
      'fault: SIGKILL before the ack of message 1',
      'consumer-1.1 sent the ack, which never got through',
      'consumer-1.1 died (SIGKILL)',
      'fault healed: SIGKILL before the ack of message 1',
      'the broker sent it to consumer-1.2',
      'consumer-1.2 sent insert into grants values ($1, 10)',
      'consumer-1.2 sent the ack',
      'In the end: points happened 2 times.',
    ]);
  });

  test('refuses a message that is not there', () => expect(trace(out, 'nobody')).rejects.toThrow(InputError));
});
