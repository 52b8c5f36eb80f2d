import { writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { ExcerptIndex } from '../../harness/check/excerpt-index.ts';
import { readExcerpt } from '../../harness/check/stored.ts';
import { readHistory } from '../../harness/history/reader.ts';
import { Script } from '../support/history.ts';
import { scratch } from '../support/results.ts';

const newPath = await scratch();

test('an excerpt of a long history is the same from the few stretches that its index names', async () => {
  const script = new Script();
  const ids = Array.from({ length: 20_000 }, (_, index) => `m${1_000_000 + index}`);
  for (const id of ids) script.message(id);
  for (const [index, id] of ids.entries()) {
    // A step that is held is recorded long after its fault, and an ack may follow the work on another message.
    if (index === 3000) script.add({ type: 'fault', fault: 0, state: 'fired', step: 18_003 });
    if (index === 9000) script.on(ids[0]!, 'consumer-2.1').write('what set the ack off');
    if (index === 9300) script.on(ids[15_000]!, 'consumer-2.1').ack();
    if (index === 12_000) script.add({ type: 'log', by: 'consumer-1.1', text: 'a line' });
    script.deliver(id, 'consumer-1.1').write().ack();
  }
  script.probe();
  for (const id of ids) script.effect(id);
  const path = newPath();
  await writeFile(path, script.end().toString().trimEnd());
  const index = new ExcerptIndex();
  await readHistory(
    path,
    () => {},
    (event) => index.add(event),
    { onStretch: (stretch) => index.close(stretch) },
  );

  const wanted = [ids[15_000]!];
  const only = index.stretchesFor(wanted);
  const whole = await readExcerpt(path, wanted);
  expect(whole.events).toContainEqual(expect.objectContaining({ label: 'what set the ack off' }));
  expect(await readExcerpt(path, wanted, only)).toEqual(whole);
  expect(only.length).toBeLessThan(index.stretchesFor(ids.filter((_, place) => place % 100 === 0)).length / 2);
});
