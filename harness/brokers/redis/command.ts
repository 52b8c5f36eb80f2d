import type { Facts } from '../../history/events.ts';
import type { Sighting, Step } from '../../wire/protocol.ts';
import type { Ledger } from './ledger.ts';
import { textOf, type Value } from './resp.ts';

/** What a command does to messages. */
export interface Meaning {
  step?: Step;
  /** It reads the source. */
  subscribes?: boolean;
  onReply?: (reply: Value) => Sighting[];
}

export type Meanings = Record<string, (command: Command) => Meaning>;

/** One command of a client process. */
export class Command {
  readonly verb: string;
  readonly args: Buffer[];

  constructor(
    [verb, ...args]: Buffer[],
    readonly by: string,
    readonly ledger: Ledger,
  ) {
    this.verb = textOf(verb).toUpperCase();
    this.args = args;
  }

  word(index: number): string {
    return textOf(this.args[index]);
  }

  words(start: number, end?: number): string[] {
    return this.args.slice(start, end).map(textOf);
  }

  /** The position of the keyword among the arguments from `start` on, or -1. */
  find(keyword: string, start: number): number {
    return this.args.findIndex((arg, index) => index >= start && textOf(arg).toUpperCase() === keyword);
  }

  idsIn(values: (Value | undefined)[]): string[] {
    return [...new Set(values.flatMap((value) => (value instanceof Buffer ? this.ledger.findIds(value) : [])))];
  }

  step(kind: Step['kind'], key: string, ids: string[], facts?: Facts): Step {
    return { kind, label: `${this.verb} ${key}`, ids, answered: kind !== 'deliver', facts };
  }

  /** Nothing, for what is not one of the trial's messages. */
  delivery(key: string, id: string | undefined, facts?: Facts): Sighting[] {
    return id === undefined ? [] : [{ saw: 'step', step: this.step('deliver', key, [id], facts) }];
  }
}
