// Each fault must do what it says. A fault that fires and changes nothing would give a pass for no reason.
import { beforeAll, expect, test } from 'vitest';
import { kinds, run, worker } from '../support/run.ts';

const atGrant = { before: 'db.statement', match: 'insert into grants', message: 1 };
const onDatabase = (fault) => ({ faults: [{ ...atGrant, link: 'postgres', ...fault }] });

const VARIANTS = {
  cut: onDatabase({ do: 'cut', for: '200ms' }),
  reset: onDatabase({ do: 'reset', for: '200ms' }),
  'black-hole': onDatabase({ do: 'black-hole', direction: 'down', for: '1s' }),
  // Only its tag says that the row was new. A client that got the rest of the reply would take it for a repeat.
  'black-hole in a reply': {
    faults: [
      {
        after: 'db.statement',
        match: 'insert into inbox',
        do: 'black-hole',
        link: 'postgres',
        direction: 'down',
        for: '300ms',
      },
    ],
  },
  truncate: onDatabase({ do: 'truncate', direction: 'up', bytes: 5, for: '1s' }),
  latency: onDatabase({ do: 'latency', direction: 'down', delay: '400ms', for: '2s' }),
  bandwidth: { ...onDatabase({ do: 'bandwidth', for: '1s' }) },
  slice: onDatabase({ do: 'slice', bytes: 1, for: '1s' }),
  hold: { faults: [{ ...atGrant, do: 'hold', for: '500ms' }] },
  pause: { faults: [{ ...atGrant, do: 'pause', for: '500ms' }] },
  'kill for a time': { faults: [{ ...atGrant, do: 'kill', for: '500ms' }] },
  terminate: { faults: [{ ...atGrant, do: 'terminate' }] },
  'terminate ignored': {
    consumer: { command: "trap '' TERM; node worker.js --handler inbox; sleep 60", grace: '300ms' },
    faults: [{ ...atGrant, do: 'terminate' }],
  },
  'restart-database': { faults: [{ ...atGrant, do: 'restart-database' }] },
  overlap: {
    faults: [
      { time: '0s', do: 'cut', link: 'postgres', for: '1s' },
      { time: '100ms', do: 'cut', link: 'postgres', for: '100ms' },
    ],
  },
  'after the ack': {
    consumer: worker('--handler plain --ack before'),
    faults: [{ after: 'ack', message: 1, do: 'kill' }],
  },
  'after the delivery': { consumer: worker('--handler plain'), faults: [{ after: 'deliver', message: 1, do: 'kill' }] },
  'lost confirm': {
    consumer: worker('--handler plain'),
    producer: { retries: 1, timeout: '1s' },
    faults: [{ before: 'confirm', message: 1, do: 'cut', for: '100ms' }],
  },
  'still starting': {
    consumer: { command: 'test ${consumer.index} = 1 || sleep 5; exec node worker.js --handler inbox', replicas: 2 },
    messages: { pace: 'backlog' },
    faults: [{ after: 'deliver', message: 1, do: 'remove-consumer', consumer: 2 }],
  },
  'half-open': { faults: [{ ...atGrant, do: 'half-open', link: 'postgres' }] },
};

let ran;
beforeAll(async () => {
  const variants = Object.entries(VARIANTS).map(([name, keys]) => ({ name: `<${name}>`, ...keys }));
  ran = await run({ broker: { kind: 'jetstream', consumer: { ack_wait: '3s' } }, messages: { count: 1 }, variants });
});

function trial(name) {
  const scenario = ran.scenario(`<${name}>`);
  const events = ran.events(scenario.trialResults.at(-1));
  const fired = events.find(({ state }) => state === 'fired');
  const after = events.slice(events.indexOf(fired));
  const first = (test) => after.find(test);
  return {
    scenario,
    events,
    fired,
    first,
    commitDelay: first(({ label, withheld }) => label === 'commit' && !withheld)?.t - fired.t,
  };
}

test.each(['cut', 'reset', 'black-hole', 'black-hole in a reply', 'truncate', 'restart-database'])(
  '%s breaks the statement, and the handler recovers',
  (name) => {
    const { scenario, first } = trial(name);
    expect(scenario.verdict, scenario.reason).toBe('pass');
    expect(first(({ type, text }) => type === 'log' && text.startsWith('Could not handle'))).toBeDefined();
  },
);

test.each([
  ['latency', 400],
  ['hold', 500],
  ['pause', 500],
  ['kill for a time', 500],
])('%s keeps the commit waiting', (name, ms) => {
  const { scenario, commitDelay } = trial(name);
  expect(scenario.verdict, scenario.reason).toBe('pass');
  expect(commitDelay).toBeGreaterThan(ms - 5);
});

test.each(['bandwidth', 'slice'])('%s slows the data without harming it', (name) => {
  const { scenario, first } = trial(name);
  expect(scenario.verdict, scenario.reason).toBe('pass');
  expect(first(({ type }) => type === 'log')).toBeUndefined();
  expect(first(({ state }) => state === 'healed')).toMatchObject({ target: 'postgres' });
});

test('terminate lets a handler finish', () => {
  const { scenario, first } = trial('terminate');
  expect(scenario.verdict, scenario.reason).toBe('pass');
  expect(first(({ label }) => label === 'commit')).toMatchObject({ by: 'consumer-1.1' });
  expect(first(({ state }) => state === 'exited')).toMatchObject({ by: 'consumer-1.1', endedBy: 'fault' });
});

test('terminate ends with SIGKILL after the grace period', () => {
  const { fired, first } = trial('terminate ignored');
  const exited = first(({ state }) => state === 'exited');
  expect(exited.status).toBe('SIGKILL');
  expect(exited.t - fired.t).toBeGreaterThan(295);
});

test('a link stays cut until the last of two overlapping cuts is healed', () => {
  const { scenario, events } = trial('overlap');
  const [shortHealed, longHealed] = events.filter(({ state }) => state === 'healed');
  const between = events.filter(
    ({ t, kind, withheld }) => kind === 'db.statement' && !withheld && t > shortHealed.t && t < longHealed.t - 200,
  );
  expect(scenario.verdict, scenario.reason).toBe('pass');
  expect(shortHealed.fault).toBe(1);
  expect(between).toEqual([]);
});

test('a kill after a step with no reply comes before the next step', () => {
  expect(kinds(trial('after the ack').scenario)).toEqual(['lost']);
  expect(trial('after the delivery').scenario.verdict).toBe('pass');
});

test('a lost confirm makes the producer publish a second copy', () => {
  const { scenario, events } = trial('lost confirm');
  expect(
    events
      .filter(({ type }) => type === 'published')
      .map(({ outcome }) => outcome)
      .slice(0, 2),
  ).toEqual(['unknown', 'confirmed']);
  expect(kinds(scenario)).toEqual(['duplicate']);
});

test('a half-open connection leaves a handler without a time limit stuck', () => {
  expect(kinds(trial('half-open').scenario)).toEqual(['stuck']);
});

test('a replica that a fault ends while it is still starting has not failed to start', () => {
  const { scenario, events } = trial('still starting');
  expect(scenario.verdict, scenario.reason).toBe('pass');
  expect(events.filter(({ by }) => by === 'consumer-2.1').map(({ state }) => state)).not.toContain('subscribed');
});
