import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { readSql } from '../../../harness/effects/postgres/sql.ts';

describe('the label of a query', () => {
  it.each([
    ['  insert into t\n\t(a, b) values ($1, $2);\n', 'insert into t (a, b) values ($1, $2)'],
    [`insert into t values ('it''s', -1.5e3, E'a\\'b', $x$ ; $x$)`, 'insert into t values (?, ?, ?, ?)'],
    [`update t2 set n = n + 10 where id = 'a'::uuid`, 'update t2 set n = n + ? where id = ?::uuid'],
    [`select "it's; 1" from t /* trace='7' /* in */ */ -- why`, `select "it's; 1" from t`],
    ['delete from t where id in (1, 2,3)', 'delete from t where id in (?)'],
    ['insert into t values ($1, now()), ($2, now()) returning id', 'insert into t values ($1, now()) returning id'],
    ['SAVEPOINT "s1403_x7"', 'SAVEPOINT ?'],
    ['ROLLBACK TO SAVEPOINT sa_savepoint_2', 'ROLLBACK TO SAVEPOINT ?'],
    ['begin;select 1', 'begin; select ?'],
  ])('of %j', (sql, label) => expect(readSql(sql).label).toBe(label));

  it('is the same whatever values a client writes into the text', () => {
    const label = (rows) => {
      const values = rows.map(([text, number]) => `('${text.replaceAll("'", "''")}', ${number})`);
      return readSql(`insert into t values ${values.join(', ')} on conflict do nothing`).label;
    };
    fc.assert(
      fc.property(
        fc.array(fc.tuple(fc.string(), fc.double({ noNaN: true, noDefaultInfinity: true })), { minLength: 1 }),
        (rows) => {
          expect(label(rows)).toBe('insert into t values (?, ?) on conflict do nothing');
        },
      ),
      { seed: 1 },
    );
  });

  it('stays short for a huge value, row count or name', () => {
    expect(readSql(`select '${"a''".repeat(3_000_000)}'`).label).toBe('select ?');
    expect(readSql(`insert into t values ${'(1, 2), '.repeat(50_000)}(1, 2)`).label).toBe(
      'insert into t values (?, ?)',
    );
    expect(readSql(`select ${'a'.repeat(100_000)}`).label).toHaveLength(501);
  });
});

it.each([
  ['-- ping', []],
  [' ; ', []],
  ['START TRANSACTION; END; ABORT', ['begin', 'commit', 'rollback']],
  ['rollback to savepoint a', ['other']],
  ['select * from t for update', ['other']],
  ['select * from t for no key update', ['other']],
  [`select grant_points('insert into')`, ['other']],
  ['with new as (insert into t values (1) returning *) select * from new', ['write']],
  ['with old as (select 1) update t set a = 1', ['write']],
  ['copy t from stdin; copy (select * from t) to stdout', ['write', 'other']],
  ['do $$ begin commit; end $$', ['write']],
])('what %j does', (sql, actions) => expect(readSql(sql).actions).toEqual(actions));
