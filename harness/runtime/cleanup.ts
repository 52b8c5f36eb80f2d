/** What has to be undone, last first. */
export class Cleanup {
  private readonly steps: (() => unknown)[] = [];
  private lastRun: Promise<void> | undefined;

  get begun(): boolean {
    return this.lastRun !== undefined;
  }

  defer(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Takes the steps not yet taken. One that fails does not stop the others; the first failure is thrown at the end. */
  run(): Promise<void> {
    const earlier = this.lastRun?.catch(() => {}) ?? Promise.resolve();
    return (this.lastRun = earlier.then(() => this.takeSteps()));
  }

  private async takeSteps(): Promise<void> {
    const failures: unknown[] = [];
    while (this.steps.length > 0) {
      try {
        await this.steps.pop()?.();
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }
}

/** As `Promise.all`, but nothing is still going on when it throws. */
export async function settleAll<Work extends readonly unknown[] | []>(
  work: Work,
): Promise<{ -readonly [Key in keyof Work]: Awaited<Work[Key]> }> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
