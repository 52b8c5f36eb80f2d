import { derive } from '../../scenario/load.ts';
import type { Scenario, Written } from '../../scenario/schema.ts';
import { withWorkload } from '../sweep.ts';

/** What a search varies. */
export interface Case {
  count: number;
  pace: 'stream' | 'together' | 'backlog';
  /** 0: the scenario's own keys, if any. */
  keys: number;
  replicas: number;
  faults: Written[];
}

export function scenarioOf(base: Scenario, { count, pace, keys, replicas, faults }: Case): Scenario {
  const messages = { count, pace: pace === 'stream' ? undefined : pace, ...(keys ? { keys } : {}) };
  const consumer = { ...(base.written.consumer as Written), replicas: replicas === 1 ? undefined : replicas };
  return derive(withWorkload(base, messages, faults), { consumer, observe: undefined });
}
