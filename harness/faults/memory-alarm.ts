import { defineFault, lasting } from './fault.ts';

export const memoryAlarm = defineFault(
  'memory-alarm',
  "Raise the broker's memory alarm, which blocks every connection that publishes",
  { for: lasting('1s', 'How long it lasts') },
  {
    needs: () => ({ alone: 'broker', brokers: ['rabbitmq'] }),
    async strike({ broker: { session } }) {
      await session.memoryAlarm!(true);
      return { heal: () => session.memoryAlarm!(false) };
    },
  },
);
