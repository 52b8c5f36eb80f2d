import { until } from '../waiting.ts';
import { defineFault } from './fault.ts';
import { Outage } from './outage.ts';

const DEATH_SEEN_WITHIN_MS = 30_000;

export const flood = defineFault(
  'flood',
  "Fill the first node's memory until it raises its alarm, or is killed at its memoryLimit and started again",
  {},
  {
    needs: () => ({ alone: 'broker', brokers: ['rabbitmq'], memoryLimit: true }),
    async strike({ broker: { nodes, admin, session }, stopped }) {
      const node = nodes[0]!;
      await Outage.of(node).endanger(async () => {
        if (await session.flood!()) return;
        await until(() => node.died !== undefined, DEATH_SEEN_WITHIN_MS, stopped);
        if (!/SIGKILL|\b137\b/.test(node.died ?? '')) throw new Error(node.died ?? 'the broker closed the connection');
      });
      return { target: node.service.name, heal: () => admin.recovered() };
    },
  },
);
