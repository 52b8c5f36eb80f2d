// The manual against the product.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { loadScenarios } from '../../harness/scenario/load.ts';
import { REFERENCE, ROOT, scratch } from '../support/run.ts';

const pages = ['README.md', ...readdirSync(join(ROOT, 'docs'), { recursive: true }).map((name) => `docs/${name}`)]
  .filter((name) => name.endsWith('.md'))
  .map((name) => ({ name, text: readFileSync(join(ROOT, name), 'utf8') }));
const schema = JSON.parse(readFileSync(join(ROOT, 'dist/scenario.schema.json'), 'utf8'));

test('every key and every fixed value of the schema is in the manual', () => {
  const words = new Set();
  JSON.stringify(schema, (key, value) => {
    if (key === 'properties' && !('type' in value && typeof value.type === 'string'))
      Object.keys(value).forEach((word) => words.add(word));
    if (key === 'enum' || key === 'const') [value].flat().forEach((word) => words.add(word));
    return value;
  });
  const code = pages.flatMap(({ text }) => text.match(/```[^]*?```|`[^`\n]+`/g)).join(' ');
  const mentioned = new Set(code.split(/[^\w$-]+/));
  const isMentioned = (word) => word.split('.').every((part) => mentioned.has(part));
  expect([...words].filter((word) => typeof word === 'string' && word !== '$schema' && !isMentioned(word))).toEqual([]);
});

const examples = pages.flatMap(({ name, text }) =>
  [...text.matchAll(/^```yaml\n([^]*?)^```/gm)]
    .map(([, block], index) => ({ name: `${name}, example ${index + 1}`, page: name, data: parse(block) }))
    .filter(({ data }) => Object.keys(data).some((key) => key in schema.properties)),
);

test.each(examples)('$name is a valid scenario, or a valid part of one', ({ page, data }) => {
  const folder = scratch();
  // Files that an example names are the reader's own.
  const inline = (_key, value) => (value?.file && Object.keys(value).length === 1 ? 'select 1' : value);
  const kind = /brokers\/(rabbitmq|kafka)/.exec(page)?.[1] ?? 'jetstream';
  const whole = { ...data, extends: REFERENCE, broker: { kind, ...data.broker } };
  writeFileSync(join(folder, 'example.yaml'), stringify(whole, inline));
  expect(loadScenarios([folder]).length).toBeGreaterThan(0);
});

test.each(pages)('the links of $name lead somewhere', ({ name, text }) => {
  const anchorsOf = (path) =>
    [...readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...text.matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(ROOT, dirname(name), file) : join(ROOT, name);
    return !existsSync(path) || (anchor && !anchorsOf(path).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
