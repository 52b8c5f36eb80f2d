const GENERATION = 10_000;

/**
 * What a later ack needs to know of each delivery. A settled one is kept for a while, as a client may ack it again:
 * its first ack may have been lost on the way.
 */
export class Deliveries<Key, Delivery> {
  private readonly open = new Map<Key, Delivery>();
  private settled = new Map<Key, Delivery>();
  private settledEarlier = new Map<Key, Delivery>();

  get(key: Key): Delivery | undefined {
    return this.open.get(key) ?? this.settled.get(key) ?? this.settledEarlier.get(key);
  }

  set(key: Key, delivery: Delivery): void {
    this.open.set(key, delivery);
  }

  settle(key: Key): void {
    const delivery = this.open.get(key);
    if (!this.open.delete(key)) return;
    if (this.settled.size >= GENERATION) [this.settledEarlier, this.settled] = [this.settled, new Map<Key, Delivery>()];
    this.settled.set(key, delivery!);
  }
}
