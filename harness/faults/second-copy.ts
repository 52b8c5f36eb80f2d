// Faults that put a message into a consumer's hands a second time.
import { defineFault, type Struck } from './fault.ts';
import type { Held, Stage } from './stage.ts';

function messageAt(held: Held | undefined): string {
  if (held?.messageId === undefined) throw new Error('the held step belongs to no message');
  return held.messageId;
}

async function handToAnother(stage: Stage, held: Held | undefined, copies: 0 | 1): Promise<Struck> {
  const id = messageAt(held);
  const first = await stage.replica(undefined, held).worker();
  const handled = stage.expectHandling(id, copies);
  // It must not notice yet: a consumer that exits on a lost connection would hide the race.
  const letItNotice = await first.sever();
  await stage.addReplica();
  // Not sooner: a broker that has yet to notice that the first is gone would send the copy there.
  if (copies) await stage.republish(id);
  // As when an earlier fault had it given to another, who has finished it.
  const reason = (await handled()) ? undefined : 'the broker gave the message to no other consumer';
  return { target: first.name, heal: () => first.finishWork().then(letItNotice), missed: () => reason };
}

export const stall = defineFault(
  'stall',
  'Hold the step while the broker gives the consumer up, and a new replica handles the same message',
  {},
  { needs: () => ({ step: true, replicas: 1 }), strike: (stage, _settings, held) => handToAnother(stage, held, 0) },
);

export const twin = defineFault(
  'twin',
  'A stall, during which the same body is published again',
  {},
  { needs: () => ({ step: true, replicas: 1 }), strike: (stage, _settings, held) => handToAnother(stage, held, 1) },
);

export const republish = defineFault(
  'republish',
  "Publish the message's body again under a new broker-level id, as a producer's retry does",
  {},
  {
    needs: (settings) => ({ step: settings.message === undefined }),
    strike(stage, settings, held) {
      const id = settings.message === undefined ? messageAt(held) : stage.messageId(settings.message);
      // The step is let go first, since it may be this very producer's.
      return Promise.resolve({ heal: () => stage.republish(id) });
    },
  },
);
