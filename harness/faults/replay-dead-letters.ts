import { pause } from '../waiting.ts';
import { defineFault } from './fault.ts';

const LOOKS = 100;

export const replayDeadLetters = defineFault(
  'replay-dead-letters',
  'Move the dead letters back to where they came from, as an operator does once the cause is mended',
  {},
  {
    needs: () => ({ brokers: ['rabbitmq'] }),
    async strike({ broker: { session }, stopped }) {
      // A message that was rejected a moment ago may still be on its way there.
      for (let look = 0; look < LOOKS && !stopped.aborted; look++) {
        if ((await session.replayDeadLetters!()).length > 0) return {};
        await pause(50, stopped);
      }
      throw new Error('there is no dead letter to replay');
    },
  },
);
