export function range(first: number, last: number): number[] {
  return Array.from({ length: Math.max(0, last - first + 1) }, (_, index) => first + index);
}

export type Numbered<Value> = [number: number, value: Value];

/** What awaits an acknowledgement by its number, where one may also cover all lower numbers. */
export class Outstanding<Value> {
  private readonly byNumber = new Map<number, Value>();
  /** There is none below it. */
  private floor = Infinity;

  add(number: number, value: Value): void {
    this.byNumber.set(number, value);
    this.floor = Math.min(this.floor, number);
  }

  entries(): Iterable<Numbered<Value>> {
    return this.byNumber;
  }

  take(number: number): Numbered<Value>[] {
    const value = this.byNumber.get(number);
    return this.byNumber.delete(number) ? [[number, value!]] : [];
  }

  /** In rising order. It costs what it takes, however many are left. */
  takeUpTo(last: number): Numbered<Value>[] {
    const numbers =
      last - this.floor < this.byNumber.size
        ? range(this.floor, last)
        : [...this.byNumber.keys()].filter((number) => number <= last).sort((a, b) => a - b);
    this.floor = Math.max(this.floor, last + 1);
    return numbers.flatMap((number) => this.take(number));
  }
}
