import { fill, fillAll, fillSql } from '../scenario/placeholders.ts';
import type { Scenario } from '../scenario/schema.ts';
import { randomName } from './ids.ts';

/** The scenario with its generated names filled in, wherever they do not wait for a message or a client. */
export function withNames(scenario: Scenario): Scenario {
  const name = `ackproof_${randomName(10)}`;
  const { broker, effects, invariants, observe, faults } = scenario;
  const { source = name, group = `${name}_group` } = fillAll({ source: broker.source, group: broker.group }, {});
  const names = { 'broker.source': source, 'broker.group': group };
  return {
    ...scenario,
    ...fillAll({ observe, faults }, names),
    effects: effects.map(({ postgres, ...rest }) => ({
      ...fillAll(rest, names),
      ...fillAll({ postgres }, names, fillSql),
    })),
    invariants: invariants.map(({ name, sql }) => ({ name: fill(name, names), sql: fillSql(sql, names) })),
    broker: { ...fillAll(broker, names), source, group },
  };
}
