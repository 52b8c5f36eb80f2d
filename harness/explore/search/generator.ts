// Makes cases. A second or third fault is aimed at a step that the faults before it were seen to lead to, such as a retry.
import fc from 'fast-check';
import type { HistoryEvent } from '../../history/events.ts';
import type { Scenario } from '../../scenario/schema.ts';
import { handlerSteps, type HandlerStep } from '../steps.ts';
import { anyFault, possiblePairs } from './actions.ts';
import type { Case } from './case.ts';

export interface Candidate extends Case {
  /** For each fault, its pair of fault and place. */
  pairs: string[];
}

/** A case that passed, and the steps that came after its last fault. */
interface Lead {
  candidate: Candidate;
  steps: HandlerStep[];
  /** The message was handled, in part or whole, a second time. That is where a further fault tells most. */
  recovers: boolean;
}

const MOST_FAULTS = 4;
const MOST_LEADS = 500;
const DRAWS = 4;

export class Generator {
  private readonly leads: Lead[] = [];
  private readonly planned = new Set<string>();
  private readonly fired = new Set<string>();
  private readonly possible: Set<string>;
  private made = 0;

  constructor(
    private readonly scenario: Scenario,
    private readonly steps: HandlerStep[],
    private readonly seed: number,
  ) {
    this.possible = new Set(possiblePairs(scenario, steps));
  }

  get coverage(): { tried: number; possible: number } {
    return { tried: this.fired.size, possible: this.possible.size };
  }

  /** Of a few draws, the first with a pair that has not been tried, or not after the same fault. */
  next(): Candidate {
    const seed = (Math.imul(this.seed, 0x9e3779b1) + this.made++) | 0;
    const draws = fc.sample(fc.noBias(this.anyCase()), { seed, numRuns: DRAWS });
    const marks = ({ pairs }: Candidate): string[] => [pairs.at(-1)!, pairs.slice(-2).join(' then ')];
    const chosen = draws.find((draw) => marks(draw).some((mark) => !this.planned.has(mark))) ?? draws[0]!;
    for (const mark of marks(chosen)) this.planned.add(mark);
    return chosen;
  }

  learn(candidate: Candidate, events: HistoryEvent[], unfired: number[]): void {
    for (const [index, pair] of candidate.pairs.entries()) if (!unfired.includes(index)) this.fired.add(pair);
    if (unfired.length || candidate.faults.length >= MOST_FAULTS) return;
    const last = events.findLast((event) => event.type === 'fault' && event.state === 'fired');
    const struckAt = last?.type === 'fault' ? (last.step ?? 0) : 0;
    const steps = handlerSteps(events, candidate.faults[0]!.message as number).filter(({ step }) => step > struckAt);
    if (!steps.length) return;
    for (const pair of possiblePairs(this.scenario, steps)) this.possible.add(pair);
    const recovers = steps.some(
      (step) => step.at('before').nth || !this.steps.some(({ title }) => title === step.title),
    );
    if (this.leads.push({ candidate, steps, recovers }) > MOST_LEADS) this.leads.shift();
  }

  private anyCase(): fc.Arbitrary<Candidate> {
    const among = (weight: number, wanted: (lead: Lead) => boolean): fc.WeightedArbitrary<Candidate>[] => {
      const leads = this.leads.filter(wanted);
      return leads.length
        ? [{ weight, arbitrary: fc.constantFrom(...leads).chain((lead) => this.following(lead)) }]
        : [];
    };
    return fc.oneof(
      { weight: 3, arbitrary: this.fresh() },
      ...among(8, ({ recovers, candidate }) => recovers && candidate.faults.length === 1),
      ...among(2, ({ recovers, candidate }) => recovers && candidate.faults.length > 1),
      ...among(2, ({ recovers }) => !recovers),
    );
  }

  private fresh(): fc.Arbitrary<Candidate> {
    const { messages, broker, consumer } = this.scenario;
    const mostly = <Value>(usual: Value, other: fc.Arbitrary<Value>): fc.Arbitrary<Value> =>
      fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, { weight: 1, arbitrary: other });
    // Where nothing keeps messages for an absent consumer, a backlog would be lost whatever the consumer does.
    const paces: Case['pace'][] = broker.declare && broker.kind !== 'nats' ? ['together', 'backlog'] : ['together'];
    const workload = fc.record({
      count: mostly(1, fc.integer({ min: 2, max: 8 })),
      place: fc.nat(),
      pace: mostly<Case['pace']>(messages.pace === 'backlog' ? 'backlog' : 'stream', fc.constantFrom(...paces)),
      keys: messages.key === undefined && !messages.keys ? mostly(0, fc.integer({ min: 1, max: 3 })) : fc.constant(0),
      replicas: mostly(consumer.replicas, fc.constant(consumer.replicas + 1)),
    });
    return fc
      .tuple(workload, anyFault(this.scenario, this.steps))
      .map(([{ place, ...chosen }, { fault, pair }]) =>
        withReplicaToSpare({ ...chosen, faults: [{ ...fault, message: 1 + (place % chosen.count) }], pairs: [pair] }),
      );
  }

  private following({ candidate, steps }: Lead): fc.Arbitrary<Candidate> {
    return anyFault(this.scenario, steps)
      .filter(({ fault }) => fault.do !== 'remove-consumer' || !removesOne(candidate))
      .map(({ fault, pair }) =>
        withReplicaToSpare({ ...candidate, faults: [...candidate.faults, fault], pairs: [...candidate.pairs, pair] }),
      );
  }
}

export const removesOne = ({ faults }: Case): boolean => faults.some((fault) => fault.do === 'remove-consumer');

const withReplicaToSpare = (candidate: Candidate): Candidate =>
  removesOne(candidate) ? { ...candidate, replicas: Math.max(2, candidate.replicas) } : candidate;
