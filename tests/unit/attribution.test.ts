import { expect, test } from 'vitest';
import { Attribution } from '../../harness/trial/steps/attribution.ts';

function consumer(...delivered) {
  const attribution = new Attribution();
  const step = (kind, ids = [], more = {}) => {
    const found = attribution.attribute({ kind, ids, label: '', answered: false, ...more });
    return `${found.ids.join('+') || 'nobody'}${found.inferred ? '?' : ''}`;
  };
  for (const id of delivered) step('deliver', [id]);
  const begin = (transaction) => step('db.statement', [], { transaction, facts: { begins: true } });
  return {
    begin,
    sql: (ids, transaction) => step('db.statement', ids, { transaction }),
    write: () => step('db.statement', [], { commits: true }),
    ack: (id) => step('ack', [id]),
  };
}

test('a step belongs to its id, else its transaction, else the message in hand', () => {
  const { begin, sql, ack } = consumer('a', 'b');
  const [first, second] = [{}, {}];
  expect([begin(first), sql(['a'], first), sql([], first), sql([]), ack('a')]).toEqual(['a?', 'a', 'a', 'a?', 'a']);
  expect([begin(second), sql(['b'], second)]).toEqual(['b?', 'b']);
});

test('transactions side by side keep their own messages', () => {
  const { sql } = consumer('a', 'b');
  const [first, second] = [{}, {}];
  expect([sql(['a'], first), sql(['b'], second), sql([], first), sql([], second)]).toEqual(['a', 'b', 'a', 'b']);
});

test('the commit of a batch belongs to all of its messages', () => {
  const { sql } = consumer('a', 'b');
  const batch = {};
  expect([sql(['a'], batch), sql(['b'], batch), sql([], batch)].at(-1)).toBe('a+b');
});

test('work after an early ack belongs to the acknowledged message', () => {
  const { begin, ack } = consumer('a', 'b');
  expect([ack('a'), begin({})]).toEqual(['a', 'a?']);
});

test('what cannot be told is unattributed', () => {
  expect(consumer().sql([])).toBe('nobody');
  const { begin, sql } = consumer('a', 'b');
  expect([sql(['a']), begin({})]).toEqual(['a', 'nobody']);
});

test('work that never carries an id moves on with each ack', () => {
  const { write, ack } = consumer('a', 'b', 'c');
  expect([write(), ack('a'), write(), ack('b'), write()]).toEqual(['a?', 'a', 'b?', 'b', 'c?']);
});
