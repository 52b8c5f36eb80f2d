import { expect, test } from 'vitest';
import type { CauseId } from '../../harness/check/causes.ts';
import { Excerpt } from '../../harness/check/excerpt.ts';
import { explain } from '../../harness/check/explain.ts';
import type { Header } from '../../harness/history/events.ts';
import { GRANT, Script } from '../support/history.ts';

const LOOK = 'select 1 from inbox where id = $1';
const MARK = 'insert into inbox values ($1) on conflict do nothing';
const SECOND = 'consumer-2.1';

const received = (header?: Partial<Header>) => new Script(header).publish('a').deliver();
const twice = (script: Script) => script.effect('a', 2).end();
const owed = (script: Script) => script.add({ type: 'owed', id: 'a' }).end('deadline');
const refused = (script: Script) =>
  script
    .fault({ do: 'fail', before: 'db.statement' })
    .write(GRANT, { withheld: true })
    .reply({ error: 'try again' })
    .heal();
const ackFirst = (script: Script) => script.ack().write();
const stall = { do: 'stall', before: 'db.statement' };
const byHttp = { effects: [{ name: 'points', times: 1, kind: 'http' as const }] };

/** Where a cause stands twice, it is one flaw met at different steps or by different faults. */
const CASES: [CauseId, () => Script][] = [
  ['ack-before-effect', () => received().ack().killBefore('db.statement').probe(ackFirst).end()],
  // The ack was issued first, and overtaken on the wire by the statement.
  ['ack-before-effect', () => refused(received()).ack().probe(ackFirst).end()],
  [
    'auto-ack',
    () =>
      new Script()
        .publish('a')
        .deliver('a', SECOND, { facts: { autoAck: true } })
        .killBefore('db.statement')
        .end(),
  ],
  ['ack-on-timer', () => received().wait(5000).ack().killBefore('db.statement').probe().end()],
  [
    'cumulative-ack',
    () =>
      received()
        .publish('b')
        .deliver()
        .write()
        .ack({ ids: ['a', 'b'] })
        .on('a')
        .killBefore('db.statement')
        .effect('b')
        .end(),
  ],
  [
    'ack-on-timer',
    () =>
      refused(received())
        .ack()
        .add({ type: 'process', by: 'consumer-1.1', state: 'exited' })
        .probe((script) => script.write())
        .end(),
  ],
  // The look was held, but its snapshot was taken.
  [
    'check-then-insert',
    () =>
      twice(
        received().fault(stall).deliver('a', SECOND).sql(LOOK).write().ack().on('a', 'consumer-1.1').sql(LOOK).write(),
      ),
  ],
  ['error-swallowed', () => refused(received()).ack().probe().end()],
  ['error-swallowed', () => received().fault({ do: 'restart-database' }).ack().heal().probe().end()],
  ['inbox-apart', () => received().write(MARK).killBefore('db.statement').deliver().write(MARK).ack().end()],
  [
    'inbox-apart',
    () =>
      twice(
        received().sql(LOOK).write().killBefore('db.statement', MARK).deliver().sql(LOOK).write().write(MARK).ack(),
      ),
  ],
  ['redelivery-skipped', () => received().killBefore('db.statement').deliver().ack().probe().end()],
  ['acked-without-effect', () => received().ack().probe().end()],
  [
    'rejected-nowhere',
    () =>
      refused(received())
        .step('reject', 'payments', { facts: { requeue: false } })
        .end(),
  ],
  ['lost-by-broker', () => new Script().publish('a').fault({ do: 'restart-broker', how: 'power-loss' }).heal().end()],
  ['never-arrived', () => new Script().message('a').fault({ do: 'cut', before: 'publish' }).attempt().heal().end()],
  ['never-delivered', () => new Script().publish('a').end()],
  [
    'given-up',
    () =>
      received()
        .step('reject', 'payments', { facts: { requeue: true } })
        .end(),
  ],
  ['no-dedupe', () => twice(received().write().killBefore('ack').deliver().write().ack())],
  [
    'no-dedupe',
    () =>
      twice(
        received()
          .sql('select rate from plans')
          .write()
          .ack()
          .attempt()
          .deliver()
          .sql('select rate from plans')
          .write()
          .ack(),
      ),
  ],
  [
    'check-then-insert',
    () =>
      twice(
        received().sql(LOOK).fault(stall).deliver('a', SECOND).sql(LOOK).write().ack().on('a', 'consumer-1.1').write(),
      ),
  ],
  [
    'dedupe-per-publish',
    () => twice(received().sql(MARK, GRANT, 'COMMIT').ack().attempt().deliver().sql(MARK, GRANT, 'COMMIT').ack()),
  ],
  [
    'dedupe-missed',
    () => twice(received().sql(MARK, GRANT, 'COMMIT').killBefore('ack').deliver().sql(MARK, GRANT, 'COMMIT').ack()),
  ],
  [
    'dedupe-expired',
    () =>
      twice(
        received().sql(MARK, GRANT, 'COMMIT').ack().deliver().sql('delete from inbox', MARK, GRANT, 'COMMIT').ack(),
      ),
  ],
  // The second kill has nothing to do with it.
  [
    'inbox-apart',
    () =>
      received()
        .write(MARK)
        .killBefore('db.statement')
        .deliver()
        .write(MARK)
        .ack()
        .fault({ do: 'kill' })
        .die()
        .probe()
        .end(),
  ],
  ['ack-on-shutdown', () => received().fault({ do: 'terminate' }).ack().die().probe().end()],
  ['write-retried', () => twice(received().write().reply({ withheld: true }).write().ack())],
  [
    'http-repeated',
    () =>
      twice(
        received(byHttp)
          .step('http.request', 'POST /charges')
          .killBefore('ack')
          .deliver()
          .step('http.request', 'POST /charges'),
      ),
  ],
  [
    'http-repeated',
    () =>
      twice(
        received()
          .step('http.request', 'POST /charges')
          .reply({ withheld: true })
          .step('http.request', 'POST /charges'),
      ),
  ],
  ['left-unacked', () => owed(refused(received()))],
  ['never-reclaimed', () => owed(received().killBefore('db.statement'))],
  ['not-reconnecting', () => owed(received().fault({ do: 'cut' }).heal())],
  ['unknown-id', () => received().effect('a').effect('row 1').end()],
];

test.each(CASES)('%s (%#)', (causeId, write) => {
  const script = write();
  const [anomaly] = script.judge().anomalies;
  const explanation = explain(script.header, script.events, anomaly!);
  expect(explanation.causeId).toBe(causeId);

  const excerpt = new Excerpt([anomaly!.messageId!]);
  for (const event of script.events) excerpt.add(event);
  expect(explain(script.header, excerpt.events(), anomaly!)).toEqual(explanation);
});

test('the story names the statements and the step that was struck', () => {
  const script = received().ack().sql('BEGIN', GRANT).killBefore('db.statement', 'COMMIT').probe(ackFirst).end();
  expect(explain(script.header, script.events, script.judge().anomalies[0]!)).toMatchObject({
    step: 'before COMMIT',
    story: [
      'Message 1 was published and confirmed.',
      `consumer-1.1 received it and sent: the ack → BEGIN → ${GRANT}.`,
      'Fault: SIGKILL before COMMIT.',
      'In the end, points never happened; the broker neither owes the message nor dead-lettered it.',
    ],
  });
});

test('a poison loop is told in a few lines', () => {
  const script = received();
  for (let round = 0; round < 5000; round++) script.step('reject', 'payments', { facts: { requeue: true } }).deliver();
  const excerpt = new Excerpt(['a']);
  for (const event of script.events) excerpt.add(event);
  const { causeId, story } = explain(script.header, excerpt.events(), owed(script).judge().anomalies[0]!);
  expect([causeId, story.length]).toEqual(['keeps-failing', 5]);
});
