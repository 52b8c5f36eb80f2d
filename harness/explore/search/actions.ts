// The faults that a search draws from, with the settings that it tries for each.
import fc from 'fast-check';
import { isWork } from '../../history/events.ts';
import type { Scenario, Written } from '../../scenario/schema.ts';
import { dependenciesOf } from '../../scenario/uses.ts';
import type { HandlerStep } from '../steps.ts';

interface Action {
  /** How often it is drawn. Those that take seconds, or seldom matter, get less of the budget. */
  weight: number;
  settings?: (scenario: Scenario) => Record<string, fc.Arbitrary<unknown>>;
  fits?: (step: HandlerStep, when: 'before' | 'after') => boolean;
  supported?: (scenario: Scenario) => boolean;
}

const oneOf = fc.constantFrom;
const short = oneOf('50ms', '300ms');
const link = (scenario: Scenario): fc.Arbitrary<string> => oneOf('broker', 'producer', ...dependenciesOf(scenario));
const onLink = (scenario: Scenario): Record<string, fc.Arbitrary<unknown>> => ({ link: link(scenario), for: short });
const oneWay: Action = {
  weight: 2,
  settings: (scenario) => ({ ...onLink(scenario), direction: oneOf('both', 'up', 'down') }),
};
const inHand: Action['fits'] = (step, when) => when === 'before' && step.kind !== 'deliver';
const node = ({ broker }: Scenario): fc.Arbitrary<string> =>
  'nodes' in broker && broker.nodes > 1 ? oneOf('leader', 'follower') : oneOf('all');

const ACTIONS: Record<string, Action> = {
  kill: { weight: 40 },
  fail: { weight: 70, fits: (step) => isWork(step) && step.kind !== 'output' },
  terminate: { weight: 8 },
  stall: { weight: 10, fits: (step, when) => inHand(step, when) && !step.alreadyAcked },
  twin: { weight: 6, fits: inHand },
  republish: { weight: 10 },
  hold: { weight: 3, settings: () => ({ for: oneOf('200ms', '1s') }) },
  pause: { weight: 2, settings: () => ({ for: short }) },
  'add-consumer': { weight: 3 },
  // Which replica is held cannot be known beforehand, so this always removes the one that is there to spare.
  'remove-consumer': { weight: 3, settings: () => ({ consumer: oneOf(2) }) },
  cut: { weight: 8, settings: onLink },
  reset: oneWay,
  'black-hole': oneWay,
  latency: oneWay,
  bandwidth: oneWay,
  slice: oneWay,
  truncate: oneWay,
  'restart-broker': { weight: 1, settings: (scenario) => ({ how: oneOf('graceful', 'kill'), node: node(scenario) }) },
  'pause-broker': { weight: 1, settings: (scenario) => ({ for: short, node: node(scenario) }) },
  'restart-database': { weight: 1, supported: (scenario) => dependenciesOf(scenario).includes('postgres') },
  'memory-alarm': {
    weight: 1,
    settings: () => ({ for: short }),
    supported: ({ broker }) => broker.kind === 'rabbitmq',
  },
};

interface Place {
  step: HandlerStep;
  when: 'before' | 'after';
}

/** Each fault that the scenario supports, with the places among these steps where it can strike. */
function placesFor(scenario: Scenario, steps: HandlerStep[]): { name: string; action: Action; places: Place[] }[] {
  const all = steps.flatMap((step) => (['before', 'after'] as const).map((when) => ({ step, when })));
  return Object.entries(ACTIONS)
    .filter(([, action]) => action.supported?.(scenario) ?? true)
    .map(([name, action]) => ({
      name,
      action,
      places: all.filter(({ step, when }) => action.fits?.(step, when) ?? true),
    }))
    .filter(({ places }) => places.length);
}

/** Coverage is counted in pairs of a fault and a place, whichever message and delivery the step belongs to. */
const pairOf = (name: string, { step, when }: Place): string => `${name} ${when} ${step.at(when).match ?? step.kind}`;

export const possiblePairs = (scenario: Scenario, steps: HandlerStep[]): string[] =>
  placesFor(scenario, steps).flatMap(({ name, places }) => places.map((place) => pairOf(name, place)));

/** A fault at one of these steps, as a scenario file has it. */
export function anyFault(scenario: Scenario, steps: HandlerStep[]): fc.Arbitrary<{ fault: Written; pair: string }> {
  const choices = placesFor(scenario, steps).map(({ name, action, places }) => ({
    weight: action.weight,
    arbitrary: fc.tuple(oneOf(...places), fc.record(action.settings?.(scenario) ?? {})).map(([place, settings]) => ({
      fault: { ...place.step.at(place.when), do: name, ...settings },
      pair: pairOf(name, place),
    })),
  }));
  return fc.oneof(...choices);
}
