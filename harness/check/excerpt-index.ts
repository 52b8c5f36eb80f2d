// Which messages need explaining is known only at the end of a history. This notes, on the way there, where an Excerpt
// would find its events, so that the rest of a long file need not be parsed a second time.
import type { HistoryEvent } from '../history/events.ts';
import type { Stretch } from '../history/reader.ts';
import { idsOf, numberOf } from './ids.ts';

/** An Excerpt also keeps steps from shortly before an ack or a fault. This many stretches hold about as many as it recalls. */
const LEAD_IN = 4;

interface Entry {
  stretch: Stretch;
  /** Of the ids that its events name. Two ids with one number only cost time. */
  numbers: Int32Array;
  /** It has something that each excerpt keeps. */
  general: boolean;
}

export class ExcerptIndex {
  readonly #entries: Entry[] = [];
  readonly #struckSteps = new Set<number | undefined>();
  #numbers: number[] = [];
  #general = true;
  #firstProbe: string | undefined;
  #hasDelivery = false;

  add(event: HistoryEvent): void {
    const ids = idsOf(event);
    for (const id of ids) this.#numbers.push(numberOf(id));
    if (event.type === 'step') {
      const isFirstDelivery = !this.#hasDelivery && event.kind === 'deliver';
      this.#hasDelivery ||= isFirstDelivery;
      this.#general ||= isFirstDelivery || this.#struckSteps.has(event.step);
    } else if (event.type === 'message') {
      if (event.probe) this.#firstProbe ??= event.id;
    } else {
      if (event.type === 'fault') this.#struckSteps.add(event.step);
      this.#general ||= ids.length === 0 && event.type !== 'backlog';
    }
  }

  /** The events since the last call were of this stretch. */
  close(stretch: Stretch): void {
    this.#entries.push({ stretch, numbers: new Int32Array(this.#numbers), general: this.#general });
    this.#numbers = [];
    this.#general = false;
  }

  stretchesFor(ids: string[]): Stretch[] {
    const wanted = ids.concat(this.#firstProbe ?? []).map(numberOf);
    const needed = this.#entries.map(
      ({ general, numbers }) => general || wanted.some((number) => numbers.includes(number)),
    );
    return this.#entries
      .filter((_, place) => needed.slice(place, place + LEAD_IN + 1).includes(true))
      .map(({ stretch }) => stretch);
  }
}
