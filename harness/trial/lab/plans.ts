import type { Broker, CommonSettings } from '../../brokers/broker.ts';
import { BROKERS, brokerSchema } from '../../brokers/registry.ts';
import { postgresService } from '../../effects/postgres/service.ts';
import { DEPENDENCIES } from '../../scenario/uses.ts';
import type { SitePlan } from './site.ts';

export function brokerPlan(broker: Broker, settings: CommonSettings, losesPower: boolean): SitePlan {
  return { lanes: broker.nodeCount(settings), services: (taps) => broker.services(settings, { taps, losesPower }) };
}

/** For each kind of broker, with its default settings. */
export function defaultBrokerPlans(): Promise<SitePlan[]> {
  const plans = Object.entries(BROKERS).map(async ([kind, registered]) =>
    brokerPlan(await registered.load(), { ...brokerSchema.parse({ kind }), source: '', group: '' }, false),
  );
  return Promise.all(plans);
}

export function dependencyPlan(withPostgres: boolean): SitePlan {
  return {
    lanes: DEPENDENCIES.length + 1,
    reachesHarness: true,
    services: () => (withPostgres ? [postgresService] : []),
  };
}
