import { describe, expect, test } from 'vitest';
import type { Header, HistoryEvent, Observation } from '../../harness/history/events.ts';
import { Script } from '../support/history.ts';

const handled = (header: Partial<Header> = {}) => new Script(header).publish('a').deliver().write().ack().effect('a');
const anomaliesOf = (script: Script) =>
  script.judge().anomalies.map(({ kind, effect, messageId }) => [kind, effect, messageId].filter(Boolean).join(' '));

function without(script: Script, unwanted: (event: HistoryEvent) => boolean): Script {
  script.events.splice(0, Infinity, ...script.events.filter((event) => !unwanted(event)));
  return script;
}

test('a redelivery without a second effect passes, and is counted', () => {
  expect(handled().deliver().ack().message('b').attempt('unknown').probe().end().judge()).toEqual({
    verdict: 'pass',
    anomalies: [],
    doubts: [],
    counts: { messages: 3, confirmed: 2, deliveries: 3, redeliveries: 1, deadLetters: 0 },
  });
});

describe('anomalies', () => {
  const two = { effects: ['points', 'email'].map((name) => ({ name, times: 1 })) };
  const loop = (script: Script, times: number) =>
    Array.from({ length: times }).reduce<Script>((s) => s.deliver(), script);

  test.each<[string, () => Script, string[]]>([
    ['lost', () => handled().publish('b').probe().end(), ['lost points b']],
    ['duplicate', () => handled().effect('a').probe().end(), ['duplicate points a']],
    ['stuck', () => handled().publish('b').add({ type: 'owed', id: 'b' }).end('deadline'), ['stuck points b']],
    [
      'dead letter',
      () => handled().publish('b').add({ type: 'dead-letter', id: 'b' }).end(),
      ['dead-lettered points b'],
    ],
    ['an id that was never published', () => handled().effect('x').probe().end(), ['phantom points x']],
    ['a refused publish', () => handled().message('b').attempt('refused').effect('b').end(), ['phantom points b']],
    ['an unwanted message', () => handled().publish('b', { unwanted: true }).effect('b').end(), ['phantom points b']],
    ['poison that vanishes', () => handled().publish('b', { poison: true }).probe().end(), ['lost b']],
    ['too few of times: 2', () => handled({ effects: [{ name: 'points', times: 2 }] }).end(), ['lost points a']],
    [
      'a part of an unknown message',
      () => new Script(two).message('a').attempt('unknown').deliver().effect('a').probe().end(),
      ['lost email a'],
    ],
    [
      'a loop, and none stuck behind it',
      () =>
        loop(handled().publish('b'), 26)
          .publish('c')
          .add({ type: 'owed', id: 'b' }, { type: 'owed', id: 'c' })
          .end('poison-loop'),
      ['poison-loop b'],
    ],
    [
      'out of order',
      () => new Script({ ordered: true }).publish('a').deliver().publish('b').deliver().effect('b').effect('a').end(),
      ['reordered points a'],
    ],
    [
      'all gone before delivery, and more',
      () => new Script().publish('a').effect('x').end(),
      ['lost points a', 'phantom points x'],
    ],
    [
      'a message that is introduced twice',
      () => handled().publish('x').deliver().effect('x').message('x').effect('x').end(),
      ['duplicate points x'],
    ],
    ['an SQL assertion', () => handled().add({ type: 'invariant', name: 'sum', holds: false }).end(), ['invariant']],
    [
      'stuck before any delivery',
      () => new Script().publish('a').add({ type: 'owed', id: 'a' }).end('deadline'),
      ['stuck points a'],
    ],
    [
      'expired before any delivery',
      () => new Script().publish('a').add({ type: 'dead-letter', id: 'a' }).end(),
      ['dead-lettered points a'],
    ],
    ['every message gone before delivery', () => new Script().publish('a').end(), ['lost points a']],
  ])('%s', (_, script, anomalies) => {
    expect(anomaliesOf(script())).toEqual(anomalies);
    expect(script().judge()).toMatchObject({ verdict: 'fail', doubts: [] });
  });

  test.each<[string, () => Script]>([
    ['an unknown message without effect', () => handled().message('b')],
    ['a returned message without effect', () => handled().message('b').attempt('returned')],
    [
      'refused, then unknown, with its effect',
      () => handled().message('b').attempt('refused').attempt('unknown').deliver().effect('b'),
    ],
    ['an unwanted message without effect', () => handled().publish('b', { unwanted: true })],
    [
      'poison that is dead-lettered',
      () => handled().publish('b', { poison: true }).add({ type: 'dead-letter', id: 'b' }),
    ],
    [
      'an allowed dead letter',
      () => handled({ allowDeadLetters: true }).publish('b').add({ type: 'dead-letter', id: 'b' }),
    ],
    [
      'at-least-once, three times',
      () => handled({ effects: [{ name: 'points', times: 'at-least-once' }] }).effect('a', 2),
    ],
    ['a counter that stands at 0', () => handled().effect('seeded', 0)],
    ['a stranger that is delivered and owed', () => handled().deliver('x').add({ type: 'owed', id: 'x' })],
    ['exactly maxDeliveries', () => loop(handled(), 24)],
    [
      'deliveries during an outage',
      () =>
        loop(handled().fault({ do: 'cut', link: 'postgres' }), 500)
          .heal()
          .deliver(),
    ],
    ['an effect that is undone and done again', () => handled({ ordered: true }).effect('a', -1).effect('a')],
    [
      'ids that end alike, or skip a number',
      () => {
        const ids = ['m0000000', 'm0000001', 'n0000001', 'm0000004', 'm0000002'];
        const script = new Script();
        for (const id of ids) script.publish(id);
        for (const id of ids) script.deliver(id).effect(id);
        return script;
      },
    ],
    [
      'keys that overtake one another',
      () =>
        new Script({ ordered: true })
          .publish('a', { key: 'x' })
          .deliver()
          .publish('b', { key: 'y' })
          .deliver()
          .effect('b')
          .effect('a'),
    ],
  ])('%s is none', (_, script) => {
    expect(script().probe().end().judge()).toMatchObject({ verdict: 'pass' });
  });

  test('each says what was seen', () => {
    const script = handled({ effects: [{ name: 'points', times: 2 }] })
      .publish('b')
      .deliver()
      .effect('b', 3)
      .publish('c')
      .add({ type: 'dead-letter', id: 'c' })
      .publish('d', { poison: true })
      .effect('x');
    const { anomalies, counts } = script.end().judge();
    expect(counts.deadLetters).toBe(1);
    expect(anomalies.map(({ detail }) => detail)).toEqual([
      'points happened 1 time, and 2 were due; the broker neither owes the message nor dead-lettered it',
      'points happened 3 times, and 2 were due',
      'points never happened; the message was dead-lettered',
      'it is poison, and the broker neither owes the message nor dead-lettered it',
      'points happened for an id that was never published',
    ]);
  });

  test('so do the other kinds', () => {
    const script = loop(handled({ ordered: true }).publish('b').deliver().publish('c'), 26)
      .effect('c', 2)
      .effect('b')
      .publish('d', { unwanted: true })
      .effect('d')
      .message('e')
      .attempt('refused')
      .effect('e')
      .add({ type: 'invariant', name: 'sum', holds: false });
    const stuck = handled().publish('b').add({ type: 'owed', id: 'b' }).end('deadline');
    expect([script.end(), stuck].flatMap((each) => each.judge().anomalies.map(({ detail }) => detail))).toEqual([
      'it was delivered 26 times, and the limit is 25',
      'points happened 2 times, and 1 was due',
      'points happened for a message that the consumer must not receive',
      'points happened for a message whose publish failed',
      'points of message 2 came after that of message 3',
      '"sum" is false',
      'points never happened; the broker still owes the message, but nothing handled it in time',
    ]);
  });

  test('at most 100 of each kind and effect are listed', () => {
    const script = new Script(two);
    for (let index = 0; index < 150; index++)
      script
        .publish(`m${index}`)
        .deliver()
        .effect(`m${index}`, index < 149 ? 0 : 2);
    const found = anomaliesOf(script.end());
    expect(found).toHaveLength(201);
    expect(found).toContain('duplicate points m149');
  });
});

describe('a pass has to be earned', () => {
  const whole = (header?: Partial<Header>) => handled(header).probe().end();

  test.each<[string, () => Script]>([
    [
      'a planned fault did not fire: SIGKILL before the ack of message 2',
      () => whole({ faults: [{ do: 'kill', before: 'ack', message: 2 }] }),
    ],
    [
      'could not be carried out: SIGKILL: no root',
      () => handled().fault({ do: 'kill' }).heal('failed', 'no root').heal().probe().end(),
    ],
    ['final read of points is missing', () => without(whole(), (event) => event.type === 'read' && !!event.effect)],
    ['final read of the broker is missing', () => without(whole(), (event) => event.type === 'read' && !event.effect)],
    [
      'final read of points failed: gone',
      () => handled().publish('b').probe().add({ type: 'read', effect: 'points', error: 'gone' }).end(),
    ],
    [
      'the disk is full',
      () => handled().publish('b').probe().add({ type: 'trouble', reason: 'the disk is full' }).end(),
    ],
    ['cut short', () => without(whole(), ({ type }) => type === 'end')],
    ['broken off', () => handled().publish('b').probe().end('stopped')],
    ['ended for a poison loop', () => handled().probe().end('poison-loop')],
    [
      'ended before its deadline, with 1 message',
      () => handled().publish('b').probe().add({ type: 'owed', id: 'b' }).end(),
    ],
    ['goes around the tap', () => handled().publish('b').effect('b').probe().end()],
    [
      'goes around the tap',
      () => handled().publish('b').deliver('b', 'consumer-1.1', { withheld: true }).effect('b').probe().end(),
    ],
    ['no message was confirmed', () => without(whole(), ({ type }) => type === 'published')],
    ['no probe message was handled', () => handled().end()],
    ['no probe message was handled', () => handled().message('p', { probe: true }).deliver().end()],
    [
      'no probe message was handled',
      () =>
        new Script({ effects: [{ name: 'points', times: 0 }] })
          .publish('a')
          .deliver()
          .publish('p', { probe: true })
          .end(),
    ],
    ['no delivery was seen', () => new Script({ control: true }).publish('a').end()],
    ['"points" did not appear', () => new Script({ control: true }).publish('a').deliver().effect('row 1').end()],
    ['names no effect', () => whole({ effects: [] })],
    ['"other" that its header lacks', () => handled().effect('a', 1, 'other').probe().end()],
    ['is no number', () => handled().effect('a', NaN).probe().end()],
    ['never introduced', () => handled().on('x').attempt().probe().end()],
  ])('%s', (doubt, script) => {
    const { verdict, doubts, anomalies } = script().judge();
    expect({ verdict, anomalies }).toEqual({ verdict: 'inconclusive', anomalies: [] });
    expect(doubts.join('\n')).toContain(doubt);
  });

  test.each<[string, () => Script]>([
    ['the trial was broken off', () => handled().add({ type: 'end', how: 'stopped' })],
    ['a fault could not be carried out: SIGKILL', () => handled().fault({ do: 'kill' }).heal('failed').end()],
    [
      'the final read of points failed: gone',
      () =>
        new Script({ control: true })
          .publish('a')
          .deliver()
          .add({ type: 'read', effect: 'points', error: 'gone' })
          .end(),
    ],
  ])('"%s" comes without the doubts that only follow from it', (doubt, script) => {
    expect(script().judge().doubts).toEqual([doubt]);
  });

  test('a control needs no probe, and can fail', () => {
    expect(handled({ control: true }).end().judge().verdict).toBe('pass');
    expect(anomaliesOf(handled({ control: true }).effect('a').end())).toEqual(['duplicate points a']);
  });

  test('a duplicate that was seen fails even in a history cut short', () => {
    expect(handled().effect('a').judge()).toMatchObject({
      verdict: 'fail',
      doubts: [expect.stringContaining('cut short')],
    });
  });
});

describe('observations', () => {
  const observed = (observation: Omit<Observation, 'that'>) =>
    new Script({ observations: [{ that: 'it is so', ...observation }] })
      .publish('a')
      .deliver()
      .deliver('a', 'consumer-2.1', { facts: { redelivered: true } })
      .publish('b')
      .deliver()
      .ack({ ids: ['a', 'b'] })
      .effect('a')
      .effect('b')
      .fault({ do: 'hold' })
      .heal()
      .probe()
      .step('output', 'receipts', { ids: ['b', 'probe', 'stranger'] })
      .step('output', 'receipts', { ids: ['stranger'] })
      .add({ type: 'note', note: 'rebalance', ids: undefined }, { type: 'state', id: undefined, facts: {} });

  test.each<[Observation['where'], string | undefined, number]>([
    [{ kind: 'deliver' }, undefined, 3],
    [{ kind: 'deliver', redelivered: true }, undefined, 1],
    [{ kind: 'deliver', message: 1 }, undefined, 2],
    [{ kind: 'ack', message: 2 }, undefined, 1],
    [{ kind: 'deliver' }, 'by', 2],
    [{ kind: 'deliver' }, 'redelivered', 1],
    [{ kind: 'ack' }, 'message', 2],
    [{ kind: 'output' }, undefined, 2],
    [{ kind: 'output' }, 'message', 1],
    [{ type: 'effect' }, undefined, 2],
    [{ type: 'effect', message: 2 }, undefined, 1],
    [{ note: 'rebalance' }, undefined, 1],
    [{ type: 'state' }, 'message', 0],
    [{ type: 'read' }, undefined, 2],
    [{ kind: 'reject' }, undefined, 0],
  ])('%j, distinct %s, counts %i', (where, distinct, count) => {
    const verdict = (min: number, max?: number) => observed({ where, distinct, min, max }).end().judge().verdict;
    expect([verdict(count, count), verdict(count + 1), verdict(-1, count - 1)]).toEqual(['pass', 'fail', 'fail']);
  });

  test.each([
    [2, 2, 'exactly 2'],
    [1, 2, 'at most 2'],
  ])('from %i to %i, say what was due', (min, max, due) => {
    const { anomalies } = observed({ where: { kind: 'deliver' }, min, max })
      .end()
      .judge();
    expect(anomalies).toEqual([{ kind: 'invariant', detail: `"it is so" is false: counted 3, expected ${due}` }]);
  });

  test('are not judged on a history that is not whole, or whose fault did not fire', () => {
    const script = () => observed({ where: { kind: 'reject' }, min: 1 });
    expect(script().end().judge().anomalies).toEqual([
      { kind: 'invariant', detail: '"it is so" is false: counted 0, expected at least 1' },
    ]);
    expect(script().judge().verdict).toBe('inconclusive');
    const unfired = script().end();
    unfired.header.faults.push({ do: 'kill' });
    expect(unfired.judge().verdict).toBe('inconclusive');
  });
});
