import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { ackproof, kinds, run, scratch } from '../support/run.ts';

let tour;
beforeAll(async () => {
  tour = await run([]);
});

test('the tour ends as expected', () => {
  expect(tour.exitCode, tour.text).toBe(0);
  expect(tour.result.version).toBe(1);
});

describe.each(['rabbitmq', 'jetstream', 'kafka'])('on %s', (broker) => {
  const scenario = (name) => tour.scenario(`${name} (${broker})`);

  test('the plain handler, killed before its ack, does the work twice', () => {
    const found = scenario('Killed before the ack: plain handler');
    const events = tour.events(found.trialResults.at(-1));
    const second = events.find(({ type, seq }) => type === 'message' && seq === 2);
    expect(found.anomalies).toMatchObject([{ kind: 'duplicate', effect: 'points', messageId: second.id }]);
    expect(events.filter(({ kind, withheld }) => kind === 'ack' && withheld)).toMatchObject([{ ids: [second.id] }]);
  });

  test('the ack-first handler, killed before its effect, loses the message', () => {
    expect(kinds(scenario('ack-first handler'))).toEqual(['lost']);
  });

  test.each([
    'Killed before the ack: inbox handler',
    'Killed before the effect: inbox handler',
    'a broker restart',
    'a rebalance',
    'a connection cut',
  ])('%s: the fault fired, and the handler passes', (name) => {
    const { verdict, trialResults } = scenario(name);
    const states = tour.events(trialResults.at(-1)).flatMap(({ type, state }) => (type === 'fault' ? [state] : []));
    expect(verdict).toBe('pass');
    expect(states).toEqual(expect.arrayContaining(['fired', 'healed']));
  });
});

test('the Kafka rebalance is a real one, with two members', () => {
  const events = tour.events(tour.scenario('a rebalance (kafka)').trialResults.at(-1));
  expect(events.filter(({ note }) => note === 'rebalance').map(({ facts }) => facts.members)).toContain(2);
});

test('a stored history is judged the same again', async () => {
  const [control, failed] = tour.scenario('plain handler (rabbitmq)').trialResults;
  expect(await ackproof(['check', join(tour.out, control.history)])).toMatchObject({ exitCode: 0 });
  const again = await ackproof(['check', join(tour.out, failed.history)]);
  expect(again).toMatchObject({ exitCode: 1, all: expect.stringContaining('duplicate') });
});

test('a repro file shows the anomaly again, from any folder', async () => {
  const [{ repro }] = tour.scenario('ack-first handler (jetstream)').anomalies;
  const again = await run([join(tour.out, repro)], ['--repeat', '3'], { cwd: scratch() });
  expect(again.exitCode).toBe(1);
  expect(again.result.scenarios).toMatchObject([
    { verdict: 'fail', rounds: { fail: 3 }, anomalies: [{ kind: 'lost' }] },
  ]);
  expect(again.text).toMatch(/ackproof run .*repro/);
});
