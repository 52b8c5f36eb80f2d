import { expect, test } from 'vitest';
import { Series } from '../../reports/html/series.ts';
import { Script } from '../support/history.ts';

test("a trial's charts count what got through, bucket by bucket", () => {
  const script = new Script()
    .publish('a')
    .deliver()
    .add({ type: 'backlog', owed: 1, partitions: { 0: 1 } });
  script.wait(200).killBefore('ack').wait(200).deliver().ack().add({ type: 'dead-letter', id: 'a' });
  const series = new Series(script.header, 6000);
  for (const event of script.events) series.add(event);
  const { bucketMs, faults, charts } = series.data();
  expect([bucketMs, faults]).toEqual([100, [{ name: 'SIGKILL', from: 206, to: 209 }]]);
  expect(charts.map(({ lines }) => lines)).toEqual([
    { published: '10 0*4', delivered: '10 0*3 10', completed: '0*4 10' },
    { owed: '1 *4', 'partition 0': '1 *4' },
    { redelivered: '0*4 10' },
    { dead: '*4 1' },
    { mean: '*4 411', max: '*4 411' },
  ]);
});
