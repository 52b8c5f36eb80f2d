import type { Header, HistoryEvent } from '../history/events.ts';
import type { Judgement } from '../history/result.ts';
import { findAnomalies } from './anomalies.ts';
import { findDoubts, missingInControl } from './doubts.ts';
import { Ledger } from './ledger.ts';
import { Recovery } from './recovery.ts';

/** Judges one history, fed live or from a file. It does no I/O and reads no clock. */
export class Checker {
  readonly #ledger: Ledger;
  readonly #recovery = new Recovery();

  constructor(header: Header) {
    this.#ledger = new Ledger(header);
  }

  add(event: HistoryEvent): void {
    this.#ledger.add(event);
    this.#recovery.add(event);
  }

  /** May be called at any time; before the `end` event it is never a pass. */
  judge(): Judgement {
    const survey = findAnomalies(this.#ledger);
    const doubts = findDoubts(this.#ledger, survey);
    // When a control lacks an effect, the scenario may be reading the wrong thing, and then no anomaly can be trusted.
    const anomalies = missingInControl(this.#ledger).length > 0 ? [] : survey.anomalies;
    const verdict = anomalies.length > 0 ? 'fail' : doubts.length > 0 ? 'inconclusive' : 'pass';
    return { verdict, anomalies, doubts, counts: this.#counts(), recoveryMs: this.#recovery.ms };
  }

  #counts(): Judgement['counts'] {
    const accounts = this.#ledger.accounts.all;
    const counts = { messages: accounts.length, confirmed: 0, deliveries: 0, redeliveries: 0, deadLetters: 0 };
    for (const { publish, deliveries, deadLettered } of accounts) {
      if (publish === 'confirmed') counts.confirmed++;
      if (deadLettered) counts.deadLetters++;
      counts.deliveries += deliveries;
      counts.redeliveries += Math.max(0, deliveries - 1);
    }
    return counts;
  }
}
