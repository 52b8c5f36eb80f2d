import { consumerNumber, defineFault } from './fault.ts';

export const addConsumer = defineFault(
  'add-consumer',
  'Start one more replica. On Kafka the group rebalances',
  {},
  {
    needs: () => ({ replicas: 1 }),
    strike(stage) {
      // The step is let go first: a rebalance waits for the consumer that is held there.
      return Promise.resolve({ heal: async () => void (await stage.addReplica()) });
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
