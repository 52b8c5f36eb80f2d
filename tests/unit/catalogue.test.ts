import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadScenarios } from '../../harness/scenario/load.ts';
import { ROOT } from '../support/run.ts';

const scenarios = loadScenarios([join(ROOT, 'scenarios')]);
const ROWS = { I: 8, R: 20, N: 26, K: 13, D: 5, X: 9 };

test('each has a name of its own, and says what it shows', () => {
  const names = scenarios.map(({ name }) => name);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  expect(scenarios.filter(({ description }) => !description).map(({ name }) => name)).toEqual([]);
});

test('every claim and incident has a scenario', () => {
  const tags = new Set(scenarios.flatMap(({ tags }) => tags));
  const rows = Object.entries(ROWS).flatMap(([letter, count]) =>
    Array.from({ length: count }, (_, n) => `${letter}${n + 1}`),
  );
  expect(rows.filter((row) => !tags.has(row))).toEqual([]);
});

// A scenario ends as expected only if all its faults fired, so a run of the catalogue then shows that both met them.
test('a fix has the same faults as the scenario that it mends', () => {
  const unlike = scenarios.filter(({ fixes, faults, sweep }) => {
    if (!fixes) return false;
    const twin = scenarios.find(({ name }) => name === fixes);
    return !twin || JSON.stringify([twin.faults, twin.sweep]) !== JSON.stringify([faults, sweep]);
  });
  expect(unlike.map(({ name }) => name)).toEqual([]);
});

test('what needs an ability of the machine is tagged with it', () => {
  const untagged = scenarios.filter(
    ({ tags, losesPower, broker }) =>
      losesPower !== tags.includes('power-loss') || Boolean(broker.memoryLimit) !== tags.includes('memory-limit'),
  );
  expect(untagged.map(({ name }) => name)).toEqual([]);
});
