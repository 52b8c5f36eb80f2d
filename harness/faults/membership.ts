import * as z from 'zod';
import { consumerNumber, defineFault } from './fault.ts';

export const addConsumer = defineFault(
  'add-consumer',
  'Start one more replica. On Kafka the group rebalances',
  { hold: z.boolean().default(false).describe('true: the step is held until the new replica has subscribed') },
  {
    needs: () => ({ replicas: 1 }),
    async strike(stage, settings) {
      // By default the step is let go first: a rebalance waits for the consumer that is held there.
      if (!settings.hold) return { heal: async () => void (await stage.addReplica()) };
      await stage.addReplica();
      return {};
    },
  },
);

export const removeConsumer = defineFault(
  'remove-consumer',
  'SIGTERM a replica, and leave it stopped. On Kafka the group rebalances',
  { consumer: consumerNumber },
  {
    async strike(stage, settings, held) {
      const replica = stage.replica(settings.consumer, held);
      const worker = await replica.worker();
      replica.retire();
      const gone = worker.terminate('tree');
      await worker.settle();
      return { target: worker.name, heal: () => gone };
    },
  },
);
