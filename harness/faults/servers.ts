// Faults that stop or freeze a server. Its data and the clients' address stay the same.
import * as z from 'zod';
import type { RunningService } from '../runtime/runtime.ts';
import { defineFault, lasting, type Struck } from './fault.ts';
import { Outage } from './outage.ts';
import type { Stage } from './stage.ts';

const node = z
  .union([z.enum(['all', 'leader', 'follower', 'followers', 'each']), z.int().min(1).max(3)])
  .default('all')
  .describe('Which nodes of a cluster: all, leader, follower, followers, a number from 1, or each in turn');

type Undo = () => Promise<void>;

async function choose(stage: Stage, which: z.output<typeof node>): Promise<RunningService[]> {
  const { nodes, session } = stage.broker;
  if (which === 'all' || which === 'each') return nodes;
  const index = typeof which === 'number' ? which - 1 : ((await session.leader?.()) ?? 0);
  const wanted =
    which === 'follower' || which === 'followers' ? nodes.toSpliced(index, 1) : nodes.slice(index, index + 1);
  if (!wanted.length) throw new Error(`a broker of ${nodes.length} node(s) has no node "${which}"`);
  return which === 'follower' ? wanted.slice(0, 1) : wanted;
}

async function strikeNodes(
  stage: Stage,
  which: z.output<typeof node>,
  hit: (outage: Outage) => Promise<Undo>,
): Promise<Struck> {
  const chosen = await choose(stage, which);
  const strike = async (nodes: RunningService[]): Promise<Undo> => {
    const undos = await Promise.all(nodes.map((server) => hit(Outage.of(server))));
    return async () => {
      await Promise.all(undos.map((undo) => undo()));
      if (stage.broker.nodes.every((server) => Outage.of(server).over)) await stage.broker.admin.recovered();
    };
  };
  const [now, later] = which === 'each' ? [chosen.slice(0, 1), chosen.slice(1)] : [chosen, []];
  const undo = await strike(now);
  return {
    target: chosen.map((server) => server.service.name).join(', '),
    async heal() {
      await undo();
      for (const server of later) await (await strike([server]))();
    },
  };
}

export const restartBroker = defineFault(
  'restart-broker',
  'Stop the broker, and start it again on the same data',
  {
    how: z
      .enum(['graceful', 'kill', 'power-loss'])
      .default('graceful')
      .describe('kill is SIGKILL. power-loss also drops what was not synced to the disk'),
    node,
    for: lasting('0s', 'How long it stays down'),
  },
  {
    needs: (settings) => ({ alone: 'broker', powerLoss: settings.how === 'power-loss' }),
    strike: (stage, settings) => strikeNodes(stage, settings.node, (outage) => outage.stop(settings.how)),
  },
);

export const pauseBroker = defineFault(
  'pause-broker',
  'Freeze the broker',
  { node, for: lasting('1s', 'How long it is frozen') },
  {
    needs: () => ({ alone: 'broker' }),
    strike: (stage, settings) => strikeNodes(stage, settings.node, (outage) => outage.freeze()),
  },
);

export const restartDatabase = defineFault(
  'restart-database',
  'Stop PostgreSQL, and start it again on the same data',
  {
    how: z.enum(['graceful', 'kill']).default('graceful').describe('kill is SIGKILL'),
    for: lasting('0s', 'How long it stays down'),
  },
  {
    needs: () => ({ alone: 'database' }),
    async strike({ database }, settings) {
      if (!database) throw new Error('the scenario does not use PostgreSQL');
      return { target: database.service.name, heal: await Outage.of(database).stop(settings.how) };
    },
  },
);
