import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Facts, Header, HistoryEvent } from './events.ts';

const FLUSH_CHARS = 64 * 1024;
const FLUSH_MS = 50;
const FREE_TEXT = ['label', 'text', 'body', 'reason', 'error', 'detail', 'match'] as const;

type Redactable = Partial<Record<(typeof FREE_TEXT)[number], unknown>> & { facts?: Facts };

/** Writes a history as it happens. Writes are synchronous, so a slow disk slows the trial and memory stays flat. */
export class HistoryWriter {
  readonly #path: string;
  readonly #redact: (text: string) => string;
  #file: number | undefined;
  #pending = '';
  #timer: NodeJS.Timeout | undefined;
  #failure: Error | undefined;

  constructor(path: string, header: Header, redact: (text: string) => string) {
    this.#path = path;
    this.#redact = redact;
    mkdirSync(dirname(path), { recursive: true });
    this.#file = openSync(path, 'w');
    const faults = header.faults.map((fault) => this.#redacted(fault));
    this.#pending = `${JSON.stringify({ ...header, scenario: redact(header.scenario), faults })}\n`;
    this.#flush();
  }

  /** Never throws. An event that comes after `close` is dropped. */
  write(event: HistoryEvent): void {
    if (this.#file === undefined) return;
    this.#pending += `${JSON.stringify(this.#redacted(event))}\n`;
    if (this.#pending.length >= FLUSH_CHARS) this.#flush();
    else this.#timer ??= setTimeout(() => this.#flush(), FLUSH_MS);
  }

  /** Rejects if any write failed. */
  close(): Promise<void> {
    this.#flush();
    this.#attempt(closeSync);
    this.#file = undefined;
    return this.#failure ? Promise.reject(this.#failure) : Promise.resolve();
  }

  #flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    // Nothing is written after a failure: a history with a hole in it could pass, while one cut short cannot.
    if (!this.#failure) this.#attempt((file) => writeFileSync(file, this.#pending));
    this.#pending = '';
  }

  #attempt(action: (file: number) => void): void {
    try {
      if (this.#file !== undefined) action(this.#file);
    } catch (cause) {
      this.#failure ??= new Error(`Could not write the history ${this.#path}: ${(cause as Error).message}`, { cause });
    }
  }

  /** Copies only when there is something to hide, as the caller keeps using its event. */
  #redacted(original: object): object {
    let record: Redactable = original;
    for (const field of FREE_TEXT) {
      const hidden = this.#hidden(record[field]);
      if (hidden !== undefined) record = { ...record, [field]: hidden };
    }
    for (const name in record.facts) {
      const hidden = this.#hidden(record.facts?.[name]);
      if (hidden !== undefined) record = { ...record, facts: { ...record.facts, [name]: hidden } };
    }
    return record;
  }

  #hidden(value: unknown): string | undefined {
    if (typeof value !== 'string') return undefined;
    const redacted = this.#redact(value);
    return redacted === value ? undefined : redacted;
  }
}
