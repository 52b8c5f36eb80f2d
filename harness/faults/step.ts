// Faults that touch nothing but the held step.
import * as z from 'zod';
import { pause, until } from '../waiting.ts';
import { defineFault, lasting } from './fault.ts';

export const hold = defineFault(
  'hold',
  'Keep the step waiting, as a slow database or service does',
  {
    for: lasting('1s', 'How long it waits, or with until, may wait'),
    until: z.string().min(1).optional().describe('The note in the history that it waits for, such as rebalancing'),
  },
  {
    needs: () => ({ step: true }),
    async strike(stage, settings) {
      if (settings.until === undefined) await pause(settings.for, stage.stopped);
      else if (!(await until(stage.expectNote(settings.until), settings.for, stage.stopped))) {
        throw new Error(`there was no note "${settings.until}" in that time`);
      }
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
