import type { Facts, HistoryEvent, Observation } from '../history/events.ts';
import { idsOf } from './ids.ts';

type Lookup = (id: string) => { seq: number; probe: boolean } | undefined;

/** Counts the events that one of the scenario's observations asks about. */
export class ObservationCount {
  readonly #observation: Observation;
  readonly #where: [string, unknown][];
  readonly #lookup: Lookup;
  readonly #values = new Set<unknown>();
  #events = 0;

  constructor(observation: Observation, lookup: Lookup) {
    this.#observation = observation;
    this.#where = Object.entries(observation.where);
    this.#lookup = lookup;
  }

  add(event: HistoryEvent): void {
    if (!this.#where.every(([field, wanted]) => this.#valuesOf(event, field).includes(wanted))) return;
    const ids = idsOf(event);
    if (ids.length > 0 && ids.every((id) => this.#lookup(id)?.probe)) return;
    this.#events++;
    const { distinct } = this.#observation;
    if (distinct !== undefined) for (const value of this.#valuesOf(event, distinct)) this.#values.add(value);
  }

  /** What is wrong, if the observation is false. */
  violation(): string | undefined {
    const { that, distinct, min, max = Infinity } = this.#observation;
    const count = distinct === undefined ? this.#events : this.#values.size;
    if (count >= min && count <= max) return undefined;
    const due = min === max ? `exactly ${min}` : count < min ? `at least ${min}` : `at most ${max}`;
    return falseAssertion(that, `counted ${count}, expected ${due}`);
  }

  #valuesOf(event: HistoryEvent, field: string): unknown[] {
    if (field === 'message') {
      const messages = idsOf(event).map(this.#lookup);
      return messages.flatMap((message) => (message && !message.probe ? [message.seq] : []));
    }
    const fields = event as unknown as Record<string, unknown> & { facts?: Facts };
    return [fields[field], fields.facts?.[field]].filter((value) => value !== undefined);
  }
}

export function falseAssertion(name: string, detail?: string): string {
  return `"${name}" is false${detail ? `: ${detail}` : ''}`;
}
