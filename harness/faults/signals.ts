// Faults that are signals to a consumer's processes.
import { duration } from '../values.ts';
import { aim, consumerNumber, defineFault, lasting } from './fault.ts';

export const kill = defineFault(
  'kill',
  'SIGKILL a consumer, and start it again',
  { consumer: consumerNumber, aim, for: lasting('0s', 'How long it stays down') },
  {
    async strike(stage, settings, held) {
      const replica = stage.replica(settings.consumer, held);
      const worker = await replica.worker();
      const heal = replica.keepDown();
      await worker.kill(settings.aim);
      if (held?.replica === replica) held.passage = 'close';
      return { target: worker.name, heal };
    },
  },
);

export const terminate = defineFault(
  'terminate',
  'SIGTERM a consumer, SIGKILL it after the grace period, and start it again: a deploy',
  { consumer: consumerNumber, aim, grace: duration.optional().describe('Default: consumer.grace') },
  {
    async strike(stage, settings, held) {
      const worker = await stage.replica(settings.consumer, held).worker();
      const gone = worker.terminate(settings.aim, settings.grace);
      // Its shutdown code runs while the step is still held. Then it gets the chance to finish.
      await worker.settle();
      return { target: worker.name, heal: () => gone };
    },
  },
);

export const pause = defineFault(
  'pause',
  'Freeze a consumer with SIGSTOP, as a long garbage collection does',
  { consumer: consumerNumber, aim, for: lasting('1s', 'How long it is frozen') },
  {
    async strike(stage, settings, held) {
      const worker = await stage.replica(settings.consumer, held).worker();
      await worker.signal('SIGSTOP', settings.aim);
      return { target: worker.name, heal: () => worker.signal('SIGCONT', 'tree') };
    },
  },
);
