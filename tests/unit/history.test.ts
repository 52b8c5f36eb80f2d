import { mkdtemp, readFile, rm, truncate, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { checkHistory } from '../../harness/check/stored.ts';
import { check } from '../../harness/cli/check.ts';
import { describeFault } from '../../harness/history/describe.ts';
import type { HistoryEvent, PlannedFault } from '../../harness/history/events.ts';
import { readHistory, type Stretch } from '../../harness/history/reader.ts';
import { HistoryWriter } from '../../harness/history/writer.ts';
import { InputError } from '../../harness/input-error.ts';
import { makeHeader, Script } from '../support/history.ts';
import { duplicating, surviving, unfinished } from '../support/results.ts';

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
    text: `é€😀\n${t}`.repeat(t === 7 ? 20_000 : 1),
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

test('stretches can be read again by themselves, up to a last line without its line break', async () => {
  const script = new Script();
  for (let index = 0; index < 3000; index++) script.message(`é€${index}`);
  const path = await stored(String(script).trimEnd());
  const read: unknown[] = [];
  const keep = (line: unknown) => read.push(line);
  const parts: { stretch: Stretch; lines: unknown[] }[] = [];
  await readHistory(path, keep, keep, { onStretch: (stretch) => parts.push({ stretch, lines: read.splice(0) }) });
  const some = [parts[0]!, parts[2]!, parts.at(-1)!];
  await readHistory(path, keep, keep, { only: some.map(({ stretch }) => stretch) });
  expect(read).toEqual(some.flatMap(({ lines }) => lines));
  expect(read.at(-1)).toEqual(script.events.at(-1));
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

test('a stored history is judged as it was live', async () => {
  const script = new Script({ observations: [{ that: 'it is so', where: { kind: 'ack' }, min: 1 }] })
    .publish('a')
    .deliver()
    .killBefore('ack')
    .add({ type: 'owed', id: 'a' }, { type: 'dead-letter', id: 'a' })
    .end();
  expect(await checkHistory(await stored(String(script)))).toEqual(script.judge());
});

test('`check` exits by the verdict, and explains a failure', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => undefined);
  onTestFinished(() => log.mockRestore());
  const exits = [];
  for (const script of [surviving(), duplicating(), unfinished()])
    exits.push(await check(await stored(String(script))));
  expect(exits).toEqual([0, 1, 3]);
  expect(log.mock.calls[1]![0]).toContain('consumer-1.2 received it again');
});

test('a history cut in the middle of a line is judged, not refused', async () => {
  const verdictOf = async (text: string) => (await checkHistory(await stored(text))).verdict;
  expect(await verdictOf(passing)).toBe('pass');
  expect(await verdictOf(passing.replaceAll('\n', '\r\n').trimEnd())).toBe('pass');
  expect(await verdictOf(passing.replaceAll('\n', '\n\r\n'))).toBe('pass');
  expect(await verdictOf(passing.slice(0, -9))).toBe('inconclusive');
});

test.each([
  ['', 'is not an ackproof history'],
  ['name: a scenario\n', 'is not an ackproof history'],
  ['null\n', 'is not an ackproof history'],
  [passing.replace('"version":1', '"version":2'), 'has history version 2'],
  [passing.replace('"header"', '"other"'), 'is not an ackproof history'],
  [passing.replace('"version":1', '"version":"1"'), 'is not an ackproof history'],
  ...['faults', 'effects', 'times', 'observations', 'maxDeliveries'].map((key) => [
    passing.replace(`"${key}"`, '"x"'),
    'its header is not whole',
  ]),
  [passing.replace('"effects":[', '"effects":[null,'), 'its header is not whole'],
  ...[
    'null',
    '{"t":1}',
    '{"type":"step","label":"","t":1}',
    '{"type":"step","ids":[],"t":1}',
    ...['effect', 'message', 'published', 'owed', 'dead-letter'].map((type) => `{"type":"${type}","count":1,"t":1}`),
  ].map((line) => [passing.replace('\n', `\n${line}\n`), ':2: the history is damaged']),
  [passing.replace('{"type":"published"', '{"type":"publ'), ':4: the history is damaged'],
  [passing.replace('"count":1', '"count":null'), 'the history is damaged'],
  [passing + passing, 'the history is damaged'],
])('bad input %# is refused', async (text, message) => {
  const checked = checkHistory(await stored(text));
  await expect(checked).rejects.toThrow(InputError);
  await expect(checked).rejects.toThrow(message);
});

test('a file without line breaks is refused before it fills the memory', async () => {
  const path = await stored(passing);
  await truncate(path, passing.length + 64 * 2 ** 20);
  expect((await checkHistory(path)).verdict).toBe('pass');
  await truncate(path, passing.length + 64 * 2 ** 20 + 1);
  await expect(checkHistory(path)).rejects.toThrow(`:${passing.split('\n').length}: too long for a line`);
});

test('a missing file and a folder are bad input', async () => {
  await expect(checkHistory(newPath())).rejects.toThrow(InputError);
  await expect(checkHistory(folder)).rejects.toThrow(InputError);
  await expect(checkHistory(folder)).rejects.toThrow(/Cannot read the history.*EISDIR/);
});

test.each<[PlannedFault, string]>([
  [{ do: 'kill', before: 'ack', message: 2 }, 'SIGKILL before the ack of message 2'],
  [{ do: 'fail', after: 'db.statement', match: 'insert', nth: 2 }, 'a lost reply after "insert" (no. 2)'],
  [{ do: 'cut', link: 'postgres', time: 3000, for: 500 }, 'a cut on the postgres link for 500 ms at 3 s'],
  [{ do: 'restart-broker', how: 'power-loss', after: 'confirm' }, 'power loss at the broker after the confirm'],
  [{ do: 'something-new' }, 'something-new'],
])('%j is described', (fault, words) => expect(describeFault(fault)).toBe(words));
