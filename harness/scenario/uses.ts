// What follows from a scenario's settings.
import { needsOf } from '../faults/registry.ts';
import { SWEEPS, type Sweep } from '../history/result.ts';
import { placeholdersIn } from './placeholders.ts';
import type { Settings } from './schema.ts';

export const DEPENDENCIES = ['postgres', 'http', 'smtp'] as const;
export type DependencyName = (typeof DEPENDENCIES)[number];

/** The placeholders that the user's commands are given. */
export const clientPlaceholders = ({ consumer, producer }: Settings): string[] =>
  placeholdersIn(JSON.stringify([consumer, producer]));

export function dependenciesOf(scenario: Settings): DependencyName[] {
  const { effects, invariants, seed } = scenario;
  const read = {
    postgres: effects.some((effect) => effect.postgres) || invariants.length > 0 || Boolean(seed.once ?? seed.each),
    http: effects.some((effect) => effect.http),
    smtp: effects.some((effect) => effect.email),
  };
  const given = clientPlaceholders(scenario);
  return DEPENDENCIES.filter((name) => read[name] || given.some((placeholder) => placeholder.startsWith(`${name}.`)));
}

export function messageCount({ messages, faults = [] }: Settings): number {
  const named = [...faults.map((fault) => fault.message ?? 0), ...Object.keys(messages.except).map(Number)];
  return messages.count ?? Math.max(3, ...named);
}

export const cutsPower = ({ faults = [] }: Settings): boolean => faults.some((fault) => needsOf(fault).powerLoss);

export function sweepsOf({ sweep = ['all'], faults }: Settings): Sweep[] {
  return faults ? [] : SWEEPS.filter((name) => sweep.includes(name) || sweep.includes('all'));
}
