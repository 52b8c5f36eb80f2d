import type { Step } from '../../wire/protocol.ts';

export interface Attributed {
  ids: string[];
  inferred: boolean;
}

/** A Set that tells its oldest member at once. A Set's own iterator first walks past those that were deleted. */
class Line {
  private readonly members = new Set<string>();
  private order: string[] = [];
  private front = 0;

  get oldest(): string | undefined {
    return this.order[this.front];
  }

  has(id: string): boolean {
    return this.members.has(id);
  }

  add(id: string): void {
    if (!this.members.has(id)) this.order.push(id);
    this.members.add(id);
  }

  delete(id: string): void {
    this.members.delete(id);
    while (this.oldest !== undefined && !this.members.has(this.oldest)) this.front++;
    if (this.front > this.order.length / 2) [this.order, this.front] = [this.order.slice(this.front), 0];
  }
}

/** Which message a step of one process belongs to: the id it carries, else its transaction's, else the one in hand. */
export class Attribution {
  /** Delivered, and not yet begun. */
  private readonly waiting = new Line();
  private readonly transactions = new WeakMap<object, string[]>();
  private current: string | undefined;
  /** `taken`: it has had no work yet, as when it was acknowledged first. */
  private progress: 'taken' | 'begun' | 'answered' = 'answered';

  attribute(step: Step): Attributed {
    if (step.kind === 'deliver') for (const id of step.ids) this.waiting.add(id);
    else if (step.kind === 'ack' || step.kind === 'reject') this.answer(step.ids);
    else return this.work(step);
    return { ids: step.ids, inferred: false };
  }

  private answer(ids: string[]): void {
    const [only] = ids;
    if (ids.length === 1 && this.waiting.has(only!)) this.turnTo(only!, 'taken');
    else if (this.current !== undefined && ids.includes(this.current) && this.progress === 'begun')
      this.progress = 'answered';
  }

  private work({ ids, transaction, facts, commits }: Step): Attributed {
    const ofTransaction = (transaction && this.transactions.get(transaction)) ?? [];
    if (ids.length) {
      if (transaction) this.transactions.set(transaction, [...new Set([...ofTransaction, ...ids])]);
      for (const id of ids) this.turnTo(id, 'begun');
      return { ids, inferred: false };
    }
    if (ofTransaction.length) return { ids: ofTransaction, inferred: false };
    const next = this.waiting.oldest;
    if (next !== undefined && this.progress === 'answered') this.turnTo(next, 'taken');
    // A new transaction may be the current message's second, or the next message's first.
    const unclear = facts?.begins && this.progress === 'begun' && next !== undefined;
    if (this.current === undefined || unclear) return { ids: [], inferred: false };
    // Or a handler whose work carries no id would never be seen to finish a message.
    if (commits && this.progress === 'taken') this.progress = 'begun';
    return { ids: [this.current], inferred: true };
  }

  private turnTo(id: string, progress: 'taken' | 'begun'): void {
    this.waiting.delete(id);
    this.current = id;
    this.progress = progress;
  }
}
