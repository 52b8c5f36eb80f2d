import { defineFault, lasting } from './fault.ts';

export const deleteSource = defineFault(
  'delete-source',
  'Delete the source with all that it holds, and declare it again. The broker cancels its consumers',
  { for: lasting('0s', 'How long it is gone') },
  {
    needs: () => ({ brokers: ['rabbitmq'] }),
    strike: async ({ broker: { session } }) => ({ heal: await session.deleteSource!() }),
  },
);
