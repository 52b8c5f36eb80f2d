import type { BrokerSession } from '../brokers/broker.ts';
import type { Scenario } from '../scenario/schema.ts';
import { withDeadline } from '../waiting.ts';
import type { Landing } from './landing.ts';
import type { Recorder } from './recorder.ts';

const READ_MS = 120_000;

/** With the consumers gone: what landed, and what the broker has left. Each part says whether it is whole. */
export async function finalRead(
  scenario: Scenario,
  landing: Landing,
  session: BrokerSession,
  recorder: Recorder,
): Promise<void> {
  const part = async (effect: string | undefined, read: Promise<void>): Promise<void> => {
    const error = await withDeadline(read, READ_MS, 'no answer').catch((failure: Error) => failure.message);
    recorder.record({ type: 'read', effect, error: error ?? undefined });
  };
  await Promise.all(landing.dependencies.map(([, dependency]) => dependency.drained()));
  // The broker comes first: it ends the consumers' open transactions, behind which outputs may be hidden.
  const remains = session.finalRead().then(({ owed, deadLetters, state }) => {
    for (const id of owed) recorder.record({ type: 'owed', id });
    for (const letter of deadLetters) recorder.record({ type: 'dead-letter', ...letter });
    for (const entry of state) recorder.record({ type: 'state', ...entry });
  });
  await part(undefined, remains);
  for (const effect of scenario.effects) {
    const read = landing.read(effect, session).then((landed) => {
      for (const { id, count } of landed) recorder.record({ type: 'effect', effect: effect.name, id, count });
    });
    await part(effect.name, read);
  }
  for (const { name, sql } of scenario.invariants) {
    await landing.postgres!.invariant(sql).then(
      (result) => recorder.record({ type: 'invariant', name, ...result }),
      (error: Error) =>
        recorder.record({ type: 'trouble', reason: `the invariant "${name}" could not be read: ${error.message}` }),
    );
  }
}
