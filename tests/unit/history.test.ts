import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { checkHistory } from '../../harness/check/stored.ts';
import { describeFault } from '../../harness/history/describe.ts';
import type { HistoryEvent, PlannedFault } from '../../harness/history/events.ts';
import { readHistory } from '../../harness/history/reader.ts';
import { HistoryWriter } from '../../harness/history/writer.ts';
import { InputError } from '../../harness/input-error.ts';
import { makeHeader, Script } from '../support/history.ts';

const folder = await mkdtemp(join(tmpdir(), 'ackproof-test-'));
afterAll(() => rm(folder, { recursive: true }));
let files = 0;
const newPath = () => join(folder, `${++files}.jsonl`);
const passing = new Script().publish('a').deliver().write().ack().effect('a').probe().end().toString();

async function stored(text: string): Promise<string> {
  const path = newPath();
  await writeFile(path, text);
  return path;
}

test('what is written is read back, across chunks and multi-byte characters', async () => {
  const path = newPath();
  const events = Array.from({ length: 5000 }, (_, t): HistoryEvent => ({
    type: 'log',
    by: 'c',
    text: `é€😀\n${t}`,
    t,
  }));
  const writer = new HistoryWriter(path, makeHeader(), (text) => text);
  for (const event of events) writer.write(event);
  await writer.close();
  const read: unknown[] = [];
  const keep = (line: unknown) => read.push(line);
  await readHistory(path, keep, keep);
  expect(read).toEqual([makeHeader(), ...events]);
});

test("events reach the disk before close, without secrets, and the caller's own stay as they were", async () => {
  const path = newPath();
  const script = new Script({ scenario: 'hunter2', faults: [{ do: 'kill', match: 'hunter2' }] })
    .message('a', { body: 'hunter2' })
    .step('db.statement', 'hunter2', { facts: { url: 'hunter2' } })
    .reply({ error: 'hunter2' })
    .add({ type: 'log', by: 'c', text: 'hunter2' }, { type: 'trouble', reason: 'hunter2' })
    .add({ type: 'invariant', name: 'sum', holds: false, detail: 'hunter2' });
  const before = script.toString();
  const writer = new HistoryWriter(path, script.header, (text) => text.replaceAll('hunter2', '***'));
  for (const event of script.events) writer.write(event);
  const expected = before.replaceAll('hunter2', '***');
  await vi.waitFor(async () => expect(await readFile(path, 'utf8')).toBe(expected), { timeout: 30_000 });
  await writer.close();
  expect(script.toString()).toBe(before);
});

test.runIf(process.platform === 'linux')('a full disk makes close reject', async () => {
  const writer = new HistoryWriter('/dev/full', makeHeader(), (text) => text);
  writer.write({ type: 'end', how: 'settled', t: 1 });
  await expect(writer.close()).rejects.toThrow(/Could not write the history.*ENOSPC/);
});

test('a history cut in the middle of a line is judged, not refused', async () => {
  const verdictOf = async (text: string) => (await checkHistory(await stored(text))).verdict;
  expect(await verdictOf(passing)).toBe('pass');
  expect(await verdictOf(passing.replaceAll('\n', '\r\n').trimEnd())).toBe('pass');
  expect(await verdictOf(passing.slice(0, -9))).toBe('inconclusive');
});

test.each([
  ['', 'is not an ackproof history'],
  ['name: a scenario\n', 'is not an ackproof history'],
  ['null\n', 'is not an ackproof history'],
  [passing.replace('"version":1', '"version":2'), 'has history version 2'],
  [passing.replace('"effects"', '"x"'), 'its header is not whole'],
  [passing.replace('{"type":"published"', '{"type":"publ'), ':4: the history is damaged'],
  [passing.replace('"count":1', '"count":null'), 'the history is damaged'],
  [passing + passing, 'the history is damaged'],
])('bad input %# is refused', async (text, message) => {
  const checked = checkHistory(await stored(text));
  await expect(checked).rejects.toThrow(InputError);
  await expect(checked).rejects.toThrow(message);
});

test('a missing file and a folder are bad input', async () => {
  await expect(checkHistory(newPath())).rejects.toThrow(InputError);
  await expect(checkHistory(folder)).rejects.toThrow(InputError);
});

test.each<[PlannedFault, string]>([
  [{ do: 'kill', before: 'ack', message: 2 }, 'SIGKILL before the ack of message 2'],
  [{ do: 'fail', after: 'db.statement', match: 'insert', nth: 2 }, 'a lost reply after "insert" (no. 2)'],
  [{ do: 'cut', link: 'postgres', time: 3000, for: 500 }, 'a cut on the postgres link for 500 ms at 3 s'],
  [{ do: 'restart-broker', how: 'power-loss', after: 'confirm' }, 'power loss at the broker after the confirm'],
  [{ do: 'something-new' }, 'something-new'],
])('%j is described', (fault, words) => expect(describeFault(fault)).toBe(words));
