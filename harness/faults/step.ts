// Faults that touch nothing but the held step.
import { pause } from '../waiting.ts';
import { defineFault, lasting } from './fault.ts';

export const hold = defineFault(
  'hold',
  'Keep the step waiting, as a slow database or service does',
  { for: lasting('1s', 'How long it waits') },
  {
    needs: () => ({ step: true }),
    async strike(stage, settings) {
      await pause(settings.for, stage.stopped);
      return {};
    },
  },
);

export const fail = defineFault(
  'fail',
  'Before a step: it is refused with a passing error. After it: its reply is lost with the connection',
  {},
  {
    needs: () => ({ step: true }),
    strike(_stage, _settings, held) {
      if (held) held.passage = held.when === 'before' ? 'refuse' : 'close';
      return Promise.resolve({});
    },
  },
);
