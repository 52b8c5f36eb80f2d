// What counts as a dead letter in a queue that nobody consumes, and how dead letters are sent back.
import type { Cluster } from './cluster.ts';
import type { QueueState } from './inspector.ts';
import { describe, type Death, type Found } from './queue-reader.ts';
import type { Traffic } from './traffic.ts';

/** Undefined for a mere copy, which an exchange routed there as it was first published. */
export function deathOf({ death, route, ids }: Found, traffic: Traffic): Death | undefined {
  return death ?? (ids.some((id) => traffic.wasPublishedByConsumer(route, id)) ? { reason: 'published' } : undefined);
}

/** As a shovel would: each is acknowledged once its copy is confirmed. Gives their ids. */
export function replay(cluster: Cluster, queues: QueueState[], traffic: Traffic, source: string): Promise<string[]> {
  return cluster.withChannel(async (channel) => {
    const ids: string[] = [];
    for (const { name, ready } of queues) {
      // Counted beforehand, because a message may fail again and come back meanwhile.
      for (let left = ready; left > 0; left--) {
        const message = await channel.get(name);
        if (!message) break;
        const found = describe(name, message, traffic.findIds);
        const death = deathOf(found, traffic);
        if (!death) continue;
        // The count of deliveries starts afresh.
        delete message.properties.headers?.['x-delivery-count'];
        channel.sendToQueue(death.from ?? source, message.content, message.properties);
        await channel.waitForConfirms();
        channel.ack(message);
        ids.push(...found.ids);
      }
    }
    return ids;
  });
}
