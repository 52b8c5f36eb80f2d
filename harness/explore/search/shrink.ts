import type { Written } from '../../scenario/schema.ts';
import type { Case } from './case.ts';
import { removesOne } from './generator.ts';

const without = <Item>(items: Item[], index: number): Item[] => items.toSpliced(index, 1);

/** A fault that is gone may have been what brought a later one's step about a second time. */
const earlier = (fault: Written): Written => ({
  ...fault,
  nth: Number(fault.nth) > 2 ? Number(fault.nth) - 1 : undefined,
});

/** Cases that are one step simpler, the greatest gain first. */
function* simplerThan(current: Case): Generator<Case> {
  const { faults, count } = current;
  for (const index of faults.keys()) {
    const rest = without(faults, index);
    yield { ...current, faults: rest };
    if (rest.slice(index).some(({ nth }) => nth))
      yield { ...current, faults: rest.map((fault, at) => (at < index ? fault : earlier(fault))) };
  }
  const moved = (by: number): Written[] => faults.map((fault) => ({ ...fault, message: Number(fault.message) - by }));
  const seq = Number(faults[0]?.message ?? 1);
  if (count > 1) yield { ...current, count: 1, faults: moved(seq - 1) };
  if (count > seq && seq > 1) yield { ...current, count: seq };
  if (count > seq + 1) yield { ...current, count: count - 1 };
  if (count > 2 && seq > 1) yield { ...current, count: count - 1, faults: moved(1) };
  if (current.replicas > (removesOne(current) ? 2 : 1)) yield { ...current, replicas: current.replicas - 1 };
  if (current.keys) yield { ...current, keys: 0 };
  if (current.pace !== 'stream') yield { ...current, pace: 'stream' };
  // A kill at a step is exact, where another fault leaves something to timing.
  for (const [index, fault] of faults.entries()) {
    if (fault.do === 'kill' || fault.do === 'fail') continue;
    const { before, after, message, match, nth } = fault;
    for (const exact of ['kill', 'fail'])
      yield { ...current, faults: faults.with(index, { before, after, message, match, nth, do: exact }) };
  }
}

/** The simplest case that `stillFails`, found by taking any simpler one that does, until none does. */
export async function shrink(found: Case, stillFails: (simpler: Case) => Promise<boolean>): Promise<Case> {
  const refuted = new Set<string>();
  let current = found;
  for (let improved = true; improved;) {
    improved = false;
    for (const simpler of simplerThan(current)) {
      const key = JSON.stringify(simpler);
      if (refuted.has(key)) continue;
      if ((improved = await stillFails(simpler))) {
        current = simpler;
        break;
      }
      refuted.add(key);
    }
  }
  return current;
}
