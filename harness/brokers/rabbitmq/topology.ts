// Declares and removes what a trial needs on the broker.
import type { Cluster } from './cluster.ts';
import type { QueueSettings, RabbitSettings } from './settings.ts';

export interface Names {
  queues: string[];
  exchanges: string[];
}

/** A queue that the scenario lists is declared as it says, even if it is the source or an output. */
function queuesOf(settings: RabbitSettings, outputs: string[]): QueueSettings[] {
  const queues = [
    ...outputs.map((name) => ({ name, type: 'classic' as const, durable: true, arguments: {} })),
    ...(settings.declare ? [{ name: settings.source, ...settings.queue }] : []),
    ...settings.queues,
  ];
  return [...new Map(queues.map((queue) => [queue.name, queue])).values()];
}

export function declaredNames(settings: RabbitSettings, outputs: string[]): Names {
  return {
    queues: queuesOf(settings, outputs).map(({ name }) => name),
    exchanges: settings.exchanges.map(({ name }) => name),
  };
}

export async function declare(cluster: Cluster, settings: RabbitSettings, outputs: string[]): Promise<void> {
  await cluster.withChannel(async (channel) => {
    for (const { name, type, ...options } of settings.exchanges) await channel.assertExchange(name, type, options);
    for (const { name, type, durable, arguments: given } of queuesOf(settings, outputs)) {
      // Classic is left unsaid, as in the declaration that most consumers repeat.
      const typed = type === 'classic' ? given : { 'x-queue-type': type, ...given };
      await channel.assertQueue(name, { durable, arguments: typed });
    }
    for (const { exchange, queue, routingKey, arguments: given } of settings.bindings)
      await channel.bindQueue(queue ?? settings.source, exchange, routingKey ?? settings.source, given);
  });
  await cluster.flush();
}

const policyName = (settings: RabbitSettings, index: number): string => `${settings.source}-policy-${index + 1}`;

/** Before the queues are declared, so that each has its policy from the start. */
export async function setPolicies(cluster: Cluster, settings: RabbitSettings): Promise<void> {
  const sourceAlone = `^${settings.source.replace(/[^\w\P{ASCII}]/gu, '\\$&')}$`;
  for (const [index, { pattern, definition }] of settings.policies.entries()) {
    const priority = settings.policies.length - index;
    await cluster.ask('set-policy', policyName(settings, index), pattern ?? sourceAlone, definition, priority);
  }
}

export async function remove(cluster: Cluster, settings: RabbitSettings, { queues, exchanges }: Names): Promise<void> {
  await cluster.withChannel(async (channel) => {
    for (const queue of queues) await channel.deleteQueue(queue);
    for (const exchange of exchanges) if (!/^(amq\.|$)/.test(exchange)) await channel.deleteExchange(exchange);
  });
  for (const index of settings.policies.keys()) await cluster.ask('clear-policy', policyName(settings, index));
}
