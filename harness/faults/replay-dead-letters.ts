import { poll } from '../waiting.ts';
import { defineFault } from './fault.ts';

const ARRIVES_WITHIN_MS = 5000;

export const replayDeadLetters = defineFault(
  'replay-dead-letters',
  'Move the dead letters back to where they came from, as an operator does once the cause is mended',
  {},
  {
    needs: () => ({ brokers: ['rabbitmq'] }),
    async strike({ broker: { session } }) {
      // A message that was rejected a moment ago may still be on its way there.
      if (await poll(async () => (await session.replayDeadLetters!()).length > 0, ARRIVES_WITHIN_MS)) return {};
      throw new Error('there is no dead letter to replay');
    },
  },
);
