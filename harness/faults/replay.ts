import * as z from 'zod';
import { defineFault } from './fault.ts';

export const replay = defineFault(
  'replay',
  'Stop the consumers, set their durable or group back to the first message, and start them again',
  {
    how: z.enum(['reset', 'recreate']).default('reset').describe('recreate deletes it, and makes it again as it was'),
  },
  {
    needs: () => ({ brokers: ['jetstream', 'kafka', 'redis-stream'] }),
    strike(stage, { how }) {
      async function heal(): Promise<void> {
        const replicas = stage.replicas();
        const workers = await Promise.all(replicas.map((replica) => replica.worker()));
        const releases = replicas.map((replica) => replica.keepDown());
        await Promise.all(workers.map((worker) => worker.terminate('tree')));
        await stage.broker.session.replay?.(how);
        for (const release of releases) release();
      }
      // The step is let go first, so that the consumers can stop cleanly.
      return Promise.resolve({ heal });
    },
  },
);
