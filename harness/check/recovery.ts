import type { HistoryEvent, StepEvent } from '../history/events.ts';

/** From the broker's side, the step with which a consumer is done with a message. */
export function completes({ kind, withheld, facts }: StepEvent): boolean {
  return !withheld && (kind === 'ack' || (kind === 'deliver' && facts?.autoAck === true));
}

/** Times the way back to work: from the end of the last fault to the next message that is completed. */
export class Recovery {
  /** Undefined without a fault, or if no message was completed after it. */
  ms: number | undefined;
  #since: number | undefined;

  add(event: HistoryEvent): void {
    if (event.type === 'fault') {
      this.#since = event.t;
      this.ms = undefined;
    } else if (this.#since !== undefined && event.type === 'step' && completes(event)) {
      this.ms = Math.round(event.t - this.#since);
      this.#since = undefined;
    }
  }
}
