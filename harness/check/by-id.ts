import { numberOf } from './ids.ts';

/**
 * Things by message id, in the order of their coming. A trial's ids end in a number that counts up, which then gives the
 * place in a list. With a million messages that is several times quicker than a Map, which is left the other ids.
 */
export class ById<Item extends { readonly id: string }> {
  readonly all: Item[] = [];
  readonly #outOfPlace = new Map<string, Item>();
  /** From an id's number to its place, as the first id has it. */
  #offset = 0;

  get(id: string): Item | undefined {
    const item = this.all[this.#placeOf(id)];
    return item?.id === id ? item : this.#outOfPlace.get(id);
  }

  /** Its id must be new. */
  add(item: Item): void {
    if (this.all.length === 0) this.#offset = numberOf(item.id);
    if (this.#placeOf(item.id) !== this.all.length) this.#outOfPlace.set(item.id, item);
    this.all.push(item);
  }

  #placeOf(id: string): number {
    return numberOf(id) - this.#offset;
  }
}
