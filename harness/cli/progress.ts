import { createLogUpdate } from 'log-update';
import { printable } from '../../reports/text.ts';
import type { TrialProgress } from '../explore/audit.ts';

const PLAIN_EVERY_MS = 15_000;

/** What is under way: redrawn in place on a terminal, and a plain line now and then elsewhere. */
export class Progress {
  private readonly redraw = process.stderr.isTTY && !process.env.CI ? createLogUpdate(process.stderr) : undefined;
  private readonly running = new Map<string, string>();
  private finished = 0;
  private printedAt = performance.now();

  constructor(private readonly total: number) {
    this.draw();
  }

  note(line: string): void {
    this.above(() => console.error(printable(line)));
  }

  trial({ scenario, done, planned, failed }: TrialProgress): void {
    const line = printable(`  ${scenario}: ${done} of ${planned} trials${failed ? `, ${failed} with an anomaly` : ''}`);
    this.running.set(scenario, line);
    this.draw();
    if (!this.redraw && performance.now() - this.printedAt > PLAIN_EVERY_MS) this.note(line);
  }

  finish(scenario: string, text: string): void {
    this.running.delete(scenario);
    this.finished++;
    this.above(() => console.log(text));
  }

  close(): void {
    this.redraw?.clear();
    this.redraw?.done();
  }

  private above(print: () => void): void {
    this.redraw?.clear();
    print();
    this.printedAt = performance.now();
    this.draw();
  }

  private draw(): void {
    this.redraw?.([`${this.finished} of ${this.total} scenarios done`, ...this.running.values()].join('\n'));
  }
}
