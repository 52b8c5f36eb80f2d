// The checker against a model that states docs/verdicts.md over what happened, without events or bookkeeping.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { PublishOutcome } from '../../harness/history/events.ts';
import { ANOMALY_KINDS } from '../../harness/history/result.ts';
import { Script } from '../support/history.ts';

const MAX_DELIVERIES = 3;

/** Mostly the ordinary value, so that many trials are one step away from a pass. */
const usually = <T>(usual: T, ...others: T[]) =>
  fc.oneof({ arbitrary: fc.constant(usual), weight: 9 }, { arbitrary: fc.constantFrom(...others), weight: 1 });
const seldom = usually(false, true);

const messages = fc.record({
  attempts: usually<PublishOutcome[]>(
    ['confirmed'],
    [],
    ['unknown'],
    ['refused'],
    ['returned', 'refused'],
    ['refused', 'unknown'],
    ['unknown', 'refused'],
    ['refused', 'confirmed'],
    ['confirmed', 'unknown'],
    ['confirmed', 'refused'],
  ),
  role: usually('ordinary', 'poison', 'unwanted'),
  key: fc.constantFrom(undefined, 'x'),
  calmDeliveries: usually(1, 0, 0, 2, 3, 4, 5, 6),
  deliveriesInFault: usually(0, 1, 9),
  /** For each effect: how far its count is from what is due. */
  offBy: fc.oneof(fc.tuple(usually(0, -1, 1), usually(0, -1, 1)), usually([0, 0], [-9, -9])),
  owed: usually(false, true, true),
  deadLettered: seldom,
  landsLate: seldom,
});

const trials = fc.record({
  control: seldom,
  ordered: fc.boolean(),
  allowDeadLetters: fc.boolean(),
  times: fc.array(fc.constantFrom<1 | 2 | 'at-least-once'>(1, 2, 'at-least-once'), { minLength: 1, maxLength: 2 }),
  messages: fc.array(messages, { minLength: 1, maxLength: 3 }),
  lastIsProbe: usually(true, false),
  fault: fc.oneof(fc.constant('none'), usually('fired', 'unfired', 'failed')),
  restarted: seldom,
  stranger: usually(false, false, true),
  invariantHolds: usually(true, true, false),
  trouble: usually(false, false, true),
  badRead: usually<undefined | { of: number | 'broker'; how: string }>(
    undefined,
    { of: 0, how: 'failed' },
    { of: 0, how: 'missing' },
    { of: 'broker', how: 'failed' },
    { of: 'broker', how: 'missing' },
  ),
  end: fc.oneof(fc.constant('deadline' as const), usually('settled' as const, 'poison-loop', 'stopped', undefined)),
});

type Trial = typeof trials extends fc.Arbitrary<infer T> ? T : never;

function flesh(trial: Trial) {
  const due = trial.times.map((times) => (times === 'at-least-once' ? 1 : times));
  const began = trial.fault === 'fired' || trial.fault === 'failed';
  const all = trial.messages.map((message, index) => ({
    ...message,
    id: `m${index}`,
    index,
    probe: trial.lastIsProbe && index === trial.messages.length - 1,
    counts: due.map((count, effect) => Math.max(0, count + message.offBy[effect]!)),
    deliveries: message.calmDeliveries + (began ? message.deliveriesInFault : 0),
  }));
  const landing = [...all.filter(({ landsLate }) => !landsLate), ...all.filter(({ landsLate }) => landsLate)];
  return { due, began, all, landing };
}

function record(trial: Trial): Script {
  const { began, all, landing } = flesh(trial);
  const effects = trial.times.map((times, index) => ({ name: `e${index}`, times }));
  const { control, ordered, allowDeadLetters } = trial;
  const script = new Script({ control, ordered, allowDeadLetters, effects, maxDeliveries: MAX_DELIVERIES });
  const repeat = (times: number, action: () => unknown) => Array.from({ length: times }, action);
  for (const { id, key, role, probe, attempts } of all) {
    script.message(id, { key, ...(probe && { probe }), ...(role !== 'ordinary' && { [role]: true }) });
    for (const outcome of attempts) script.attempt(outcome);
    script.deliver(id, 'consumer-1.1', { withheld: true }).ack();
  }
  if (trial.fault === 'unfired') script.header.faults.push({ do: 'cut' });
  if (began) {
    script.fault({ do: 'cut' });
    for (const { id, deliveriesInFault } of all) repeat(deliveriesInFault, () => script.deliver(id));
    script.heal(trial.fault === 'failed' ? 'failed' : 'healed');
  }
  script.add({ type: 'process', by: 'consumer-1.1', state: 'exited', endedBy: trial.restarted ? 'restart' : 'end' });
  for (const { id, calmDeliveries } of all) repeat(calmDeliveries, () => script.deliver(id));
  if (trial.trouble) script.add({ type: 'trouble', reason: 'broken' });
  effects.forEach(({ name }, index) => {
    // Each first effect, and then the rest backwards: only the first ones have an order to keep.
    for (const { id, counts } of landing) script.effect(id, Math.min(1, counts[index]!), name);
    for (const { id, counts } of landing.toReversed()) script.effect(id, Math.max(0, counts[index]! - 1), name);
  });
  if (trial.stranger) script.effect('stranger', 1, 'e0');
  for (const { id, owed, deadLettered } of all) {
    if (owed) script.add({ type: 'owed', id });
    if (deadLettered) script.add({ type: 'dead-letter', id });
  }
  script.add({ type: 'invariant', name: 'sum', holds: trial.invariantHolds });
  for (const part of [...effects.keys(), 'broker' as const]) {
    const how = trial.badRead?.of === part ? trial.badRead.how : 'whole';
    const effect = part === 'broker' ? undefined : `e${part}`;
    if (how !== 'missing') script.add({ type: 'read', effect, error: how === 'failed' ? 'gone' : undefined });
  }
  return trial.end ? script.add({ type: 'end', how: trial.end }) : script;
}

function model(trial: Trial): { verdict: string; anomalies: string[]; doubted: boolean } {
  const { due, began, all, landing } = flesh(trial);
  type Message = (typeof all)[number];
  const confirmed = (m: Message) => m.attempts.includes('confirmed');
  const failed = (m: Message) => m.attempts.length > 0 && m.attempts.every((a) => a === 'refused' || a === 'returned');
  const forbidden = (m: Message) => failed(m) || m.role === 'unwanted';
  const touched = (m: Message) => m.counts.some((count) => count > 0);
  const lacks = (m: Message) => [...due.keys()].filter((effect) => m.counts[effect]! < due[effect]!);
  const ranToEnd = trial.end !== undefined && trial.end !== 'stopped' && !trial.trouble;
  const whole = ranToEnd && !trial.badRead;
  const looping = all.filter((m) => m.calmDeliveries > MAX_DELIVERIES + Number(began) + Number(trial.restarted));

  const anomalies = looping.map((m) => `poison-loop - ${m.id}`);
  let undecided = false;
  let neverHandled = false;
  for (const m of all) {
    m.counts.forEach((count, effect) => {
      if (forbidden(m) && count > 0) anomalies.push(`phantom e${effect} ${m.id}`);
      if (!forbidden(m) && trial.times[effect] !== 'at-least-once' && count > due[effect]!) {
        anomalies.push(`duplicate e${effect} ${m.id}`);
      }
      const ahead = landing.slice(0, landing.indexOf(m)).filter((o) => o.key === m.key && o.counts[effect]! > 0);
      if (trial.ordered && count > 0 && ahead.some((o) => o.index > m.index))
        anomalies.push(`reordered e${effect} ${m.id}`);
    });
    if (forbidden(m) || !(confirmed(m) || touched(m)) || lacks(m).length === 0) continue;
    const missing =
      m.role === 'poison'
        ? ['-']
        : lacks(m)
            .filter((e) => e !== trial.badRead?.of)
            .map((e) => `e${e}`);
    const report = (kind: string) => {
      anomalies.push(...missing.map((effect) => `${kind} ${effect} ${m.id}`));
      neverHandled ||= missing.length > 0;
    };
    if (m.deadLettered && m.role !== 'poison' && !trial.allowDeadLetters) report('dead-lettered');
    if (m.deadLettered || !whole) continue;
    if (!m.owed) report('lost');
    else if (looping.length === 0 && trial.end === 'deadline') report('stuck');
    else if (looping.length === 0) undecided = true;
  }
  if (trial.stranger) anomalies.push('phantom e0 stranger');
  if (!trial.invariantHolds && ranToEnd) anomalies.push('invariant - -');

  if (trial.control && all.some((m) => m.role === 'ordinary' && lacks(m).length > 0)) {
    return { verdict: 'inconclusive', anomalies: [], doubted: true };
  }
  const probeHandled = all.some((m) => m.probe && m.deliveries > 0 && lacks(m).length === 0);
  const doubted =
    !whole ||
    undecided ||
    trial.fault === 'unfired' ||
    trial.fault === 'failed' ||
    (trial.end === 'poison-loop' && looping.length === 0) ||
    !all.some(confirmed) ||
    all.some((m) => touched(m) && !forbidden(m) && m.deliveries === 0) ||
    (all.every((m) => m.deliveries === 0) && (trial.control || !neverHandled)) ||
    (anomalies.length === 0 && !trial.control && !probeHandled);
  return {
    verdict: anomalies.length > 0 ? 'fail' : doubted ? 'inconclusive' : 'pass',
    anomalies: anomalies.sort(),
    doubted,
  };
}

test('the checker agrees with the model', () => {
  const seen = new Set<string>();
  const agrees = fc.property(trials, (trial) => {
    const { verdict, anomalies, doubts } = record(trial).judge();
    const found = anomalies.map(({ kind, effect = '-', messageId = '-' }) => `${kind} ${effect} ${messageId}`);
    expect({ verdict, anomalies: found.sort(), doubted: doubts.length > 0 }).toEqual(model(trial));
    for (const outcome of [verdict, ...anomalies.map(({ kind }) => kind)]) seen.add(outcome);
  });
  fc.assert(agrees, { seed: 1, numRuns: 8000 });
  expect([...seen].sort()).toEqual([...ANOMALY_KINDS, 'pass', 'fail', 'inconclusive'].sort());
});

test('a history cut short anywhere is never a pass, and shows nothing lost or stuck', () => {
  const cutShort = fc.property(trials, fc.nat(), (trial, cut) => {
    const script = record(trial);
    script.events.length = cut % script.events.length;
    const { verdict, anomalies, doubts } = script.judge();
    expect(verdict).not.toBe('pass');
    expect(doubts).not.toEqual([]);
    expect(anomalies.filter(({ kind }) => kind === 'lost' || kind === 'stuck')).toEqual([]);
  });
  fc.assert(cutShort, { seed: 2, numRuns: 1000 });
});
