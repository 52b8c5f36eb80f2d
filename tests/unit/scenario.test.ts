import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadScenarios } from '../../harness/scenario/load.ts';
import { fillCommand, fillSql } from '../../harness/scenario/placeholders.ts';
import { redactorFor } from '../../harness/scenario/secrets.ts';
import { withNames } from '../../harness/trial/names.ts';
import { scratch } from '../support/run.ts';

const CLEAN = `name: Pünktchen 点
broker:
  kind: rabbitmq
messages:
  count: 3
consumer:
  command: python3 worker.py \${HOME}
  env:
    AMQP_URL: \${broker.url}
effects:
  - name: points
    postgres:
      setup: |
        create table grants (
          payment_id text)
      query: select payment_id as id from grants
faults:
  - { before: ack, message: 2, do: kill }
  - before: db.statement
    do: hold
    for: 2s
`;

const folder = scratch();
function load(text, name = 'my scenario.yaml') {
  writeFileSync(join(folder, name), text);
  return loadScenarios([join(folder, name)]);
}
const settingsOf = (text, name) => ({ ...load(text, name)[0], file: '', secretsIn: '', written: {} });

describe('a file as people save it', () => {
  test.each([
    ['a byte-order mark', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['a document marker and comments', `---\n# mine\n${CLEAN}`],
    ['a space before the unit', CLEAN.replace('2s', '2 s')],
    ['milliseconds', CLEAN.replace('2s', '2000ms')],
    ['JSON', JSON.stringify(parse(CLEAN), null, '\t')],
  ])('%s', (_name, text) => {
    expect(settingsOf(text)).toEqual(settingsOf(CLEAN));
  });

  test('minutes are minutes', () => {
    expect(load(CLEAN.replace('2s', '1m'))[0].faults[1].for).toBe(60_000);
  });

  test('a variable keeps the spelling of what looks like a number', () => {
    const env = 'PORT: 8080\n    V: 1.10\n    PIN: 007\n    BIG: 12345678901234567890\n    ON: True';
    const [{ consumer }] = load(CLEAN.replace('AMQP_URL: ${broker.url}', env));
    expect(consumer.env).toEqual({ PORT: '8080', V: '1.10', PIN: '007', BIG: '12345678901234567890', ON: 'True' });
  });
});

describe('a mistake is named with file, line and key', () => {
  test.each([
    ['consumer:', 'consumr:', ':6: consumr: unknown key "consumr". Did you mean "consumer"?'],
    ['kind: rabbitmq', 'kind: rabitmq', ':3: broker.kind: unknown value "rabitmq". Did you mean "rabbitmq"?'],
    ['do: kill', 'do: kil', ':18: faults[0].do: unknown value "kil". Did you mean "kill"?'],
    ['before: ack', 'before: akc', ':18: faults[0].before: unknown value "akc". Did you mean "ack"?'],
    [
      'broker.url',
      'broker.ulr',
      ':9: consumer.env.AMQP_URL: unknown placeholder "broker.ulr". Did you mean "broker.url"?',
    ],
    ['broker.url', 'message.id', ':9: consumer.env.AMQP_URL: ${message.id} cannot be used here'],
    ['broker.url', 'env.NO_SUCH_VARIABLE', ':9: consumer.env.AMQP_URL: ${env.NO_SUCH_VARIABLE} is not set'],
    ['for: 2s', 'for: 2', ':21: faults[1].for: must be a duration with its unit'],
    ['count: 3', 'count: three', ':5: messages.count: must be a number'],
    ['count: 3', 'count: 1', ':18: faults[0].message: only 1 messages are published'],
    ['count: 3', 'count: 900000000', ':5: messages.count: must be at most'],
    ['count: 3', 'size: 13000000', ':5: messages.size: must be at most'],
    ['  env:', '  replicas: 65\n  env:', ':8: consumer.replicas: must be at most 64'],
    ['before: ack,', 'before: ack, after: ack,', ':18: faults[0]: needs exactly one of before, after and time'],
    ['before: db.statement', 'time: 1s', ':19: faults[1].time: hold strikes at a step'],
    ['      query: select payment_id as id from grants\n', '', ':12: effects[0].postgres.query: is missing'],
    ['faults:', 'sweep: [crash]\nfaults:', ':17: sweep: use either sweep or faults'],
    ['faults:', 'expect: [lots]\nfaults:', ':17: expect[0]: unknown value "lots". Did you mean "lost"?'],
    ['faults:', 'expect: pas\nfaults:', ':17: expect: unknown value "pas". Did you mean "pass"?'],
    ['  env:', '  cwd: nowhere\n  env:', ':8: consumer.cwd: '],
    ['  count: 3', '  count: 3\n  count: 4', ':6: not valid YAML'],
    ['messages:\n  count', 'messages:\n\tcount', ':5: not valid YAML'],
  ])('%j as %j', (right, wrong, message) => {
    expect(() => load(CLEAN.replace(right, () => wrong))).toThrow(`my scenario.yaml${message}`);
  });

  test('files that are not text, too large, or blown up by aliases are refused', () => {
    expect(() => load(Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'))).toThrow('save it as UTF-8');
    expect(() => load(`${CLEAN}#${'x'.repeat(17_000_000)}`)).toThrow('larger than');
    expect(() => load(CLEAN.replace('count: 3', `body: ${'x'.repeat(13_000_000)}`))).toThrow(
      'messages.body: must be at most',
    );
    const bomb = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
    expect(() => load(`a0: &a0 x\n${bomb.join('\n')}`)).toThrow(/alias/);
  });
});

describe('extends, variants and brokers', () => {
  mkdirSync(join(folder, 'base'));
  writeFileSync(join(folder, 'base/_base.yaml'), CLEAN.replace('  env:', '  cwd: .\n  env:'));
  const RANGE = `extends: base/_base.yaml
name: Range
tags: [a]
brokers: [rabbitmq, { kind: kafka, partitions: 2 }]
variants:
  - name: flawed
    expect: duplicate
  - name: mended
    fixes: flawed
    tags: [b]
    faults: null
`;

  test('give one scenario for each pair', () => {
    const scenarios = load(RANGE);
    expect(scenarios.map(({ name }) => name)).toEqual(
      ['flawed (rabbitmq)', 'flawed (kafka)', 'mended (rabbitmq)', 'mended (kafka)'].map((name) => `Range: ${name}`),
    );
    expect(scenarios[3]).toMatchObject({
      fixes: 'Range: flawed (kafka)',
      tags: ['a', 'b'],
      broker: { partitions: 2 },
      consumer: { cwd: join(folder, 'base') },
    });
    expect(scenarios.map(({ faults }) => faults?.length)).toEqual([2, 2, undefined, undefined]);
  });

  test('a mistake is named where it stands', () => {
    expect(() => load(RANGE.replace('expect:', 'expct:'))).toThrow('my scenario.yaml:7: expct: unknown key');
    expect(() => load(RANGE.replace('partitions', 'partition'))).toThrow(
      'my scenario.yaml:4: broker.partition: unknown key',
    );
    expect(() => load('extends: my scenario.yaml')).toThrow('in a circle');
  });
});

test('secrets are blanked out, and names that only look like them are not', () => {
  const env = 'STRIPE_KEY: sk_12345\n    ROUTING_KEY: payments';
  const redact = redactorFor(load(CLEAN.replace('AMQP_URL: ${broker.url}', env))[0]);
  expect(redact('sk_12345 payments amqp://me:pw@host')).toBe('<secret> payments amqp://me:<secret>@host');
});

test('a value stays one word of text in a command, however it is quoted', () => {
  const hostile = fc.string({ unit: fc.constantFrom(...'a "\'`$()\\;|&*>\n#') });
  fc.assert(
    fc.property(hostile, (value) => {
      const { command, env } = fillCommand(`printf '[%s]' \${a.b} "it's \${a.b}" 'say "\${a.b}"'`, { 'a.b': value });
      expect(execFileSync('/bin/sh', ['-c', command], { env, encoding: 'utf8' })).toBe(
        `[${value}][it's ${value}][say "${value}"]`,
      );
    }),
    { seed: 1, numRuns: 40 },
  );
});

describe('a value in SQL', () => {
  const fill = (sql, value) => fillSql(sql, { 'a.b': value });

  test.each([
    ["values ('${a.b}')", "o'); drop", "values ('o''); drop')"],
    ["-- don't\nvalues ('${a.b}')", 'a b', "-- don't\nvalues ('a b')"],
    ['select ${a.b} from t_${a.b}', '12', 'select 12 from t_12'],
    ['select from "${a.b}"', 'pay.ments-1', 'select from "pay.ments-1"'],
    ["do $$ begin perform '${a.b}'; end $$", "it's", "do $$ begin perform 'it''s'; end $$"],
    ['${env.PATH}', '', process.env.PATH],
    ['select ${a.b}', '-1.5', 'select -1.5'],
  ])('stays a value: %s', (sql, value, filled) => expect(fill(sql, value)).toBe(filled));

  test.each([
    ['values (${a.b})', '1); drop table t; --'],
    ['select from "${a.b}"', 't"; drop table "t'],
    ["values (e'${a.b}')", "\\'); drop table t; --"],
    ['do $$ ${a.b} $$', '$$; drop table t; --'],
    ['do $$ begin insert into t values (${a.b}); end $$', '1); drop table t; perform (1'],
    ['-- ${a.b}', '\ndrop table t'],
  ])('is refused where it would not: %s', (sql, value) => expect(() => fill(sql, value)).toThrow('single quotes'));

  test('is quoted in an effect too, and refused when the file is loaded', () => {
    const withSource = (sql) =>
      CLEAN.replace('kind: rabbitmq', "kind: rabbitmq\n  source: o'q").replace('from grants', () => sql);
    const [scenario] = load(withSource("from grants where queue = '${broker.source}'"));
    expect(withNames(scenario).effects[0].postgres.query).toContain("queue = 'o''q'");
    expect(() => load(withSource('from ${broker.source}'))).toThrow(':17: effects[0].postgres.query: ');
  });
});
