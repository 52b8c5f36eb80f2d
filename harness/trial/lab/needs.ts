import { BROKERS } from '../../brokers/registry.ts';
import { needsOf } from '../../faults/registry.ts';
import type { Ability } from '../../runtime/runtime.ts';
import { placeholdersIn } from '../../scenario/placeholders.ts';
import type { Scenario } from '../../scenario/schema.ts';
import { clientPlaceholders } from '../../scenario/uses.ts';

export interface TrialNeeds {
  /** Every replica that may run, those that faults add included. */
  replicas: number;
  /** One for each client. The last is the harness's producer's, which needs none at the dependencies. */
  slots: number;
  brokerAlone: boolean;
  databaseAlone: boolean;
  abilities: Ability[];
}

/** Whether two trials of this scenario could meet on a broker, under a name that is not generated. */
export function hasFixedNames(scenario: Scenario): boolean {
  const { broker, effects, written } = scenario;
  const given = clientPlaceholders(scenario);
  const { groups, sharedKeys } = BROKERS[broker.kind];
  return (
    Object.keys(written.broker as object).some((key) => key !== 'kind' && !sharedKeys.includes(key)) ||
    !(given.includes('broker.source') || given.includes('broker.stream')) ||
    (groups && !given.includes('broker.group')) ||
    scenario.messages.subject !== undefined ||
    effects.some(({ output }) => output && !placeholdersIn(output.to).includes('broker.source'))
  );
}

export function needsOfTrial(scenario: Scenario): TrialNeeds {
  const needs = (scenario.faults ?? []).map(needsOf);
  const replicas = needs.reduce((sum, need) => sum + (need.replicas ?? 0), scenario.consumer.replicas);
  return {
    replicas,
    slots: replicas + (scenario.producer.command ? 2 : 1),
    brokerAlone: needs.some(({ alone }) => alone === 'broker') || hasFixedNames(scenario),
    databaseAlone: needs.some(({ alone }) => alone === 'database'),
    abilities: [
      ...(scenario.losesPower ? (['power-loss'] as const) : []),
      ...('memoryLimit' in scenario.broker ? (['memory-limit'] as const) : []),
    ],
  };
}
