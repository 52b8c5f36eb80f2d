// A trial's numbers over time, in a fixed number of buckets, so that a report's size does not grow with its messages.
import { completes } from '../../harness/check/recovery.ts';
import { describeAction } from '../../harness/history/describe.ts';
import type { BacklogEvent, Header, HistoryEvent } from '../../harness/history/events.ts';

const BUCKETS = 60;
const MOST_PARTITIONS = 12;

/** A value for each bucket. Most of a short trial is flat, so runs are counted: "0*3 1.5 *2" is 0, 0, 0, 1.5 and two gaps. */
type Line = string;

/** What reports/assets/charts.js draws. */
export interface ChartData {
  bucketMs: number;
  buckets: number;
  faults: { from: number; to: number; name: string }[];
  /** `level`: a value holds until the next one. */
  charts: { title: string; level?: true; lines: Record<string, Line> }[];
}

export class Series {
  readonly #header: Header;
  readonly #bucketMs: number;
  readonly #counts = { published: [], delivered: [], completed: [], redelivered: [] } as Record<string, number[]>;
  readonly #latency: { sum: number; count: number; max: number }[] = [];
  readonly #backlog: BacklogEvent[] = [];
  readonly #faults = new Map<number, { from: number; to?: number }>();
  readonly #messages = new Map<string, { publishedAt: number | undefined; delivered: boolean }>();
  #deadLetters = 0;
  #lastT = 0;

  constructor(header: Header, durationMs: number) {
    this.#header = header;
    const least = Math.max(10, durationMs / BUCKETS);
    const magnitude = 10 ** Math.floor(Math.log10(least));
    this.#bucketMs = magnitude * ([1, 2, 5].find((step) => step * magnitude >= least) ?? 10);
  }

  add(event: HistoryEvent): void {
    this.#lastT = event.t;
    const bucket = this.#bucketOf(event.t);
    if (event.type === 'message') this.#messages.set(event.id, { publishedAt: event.t, delivered: false });
    else if (event.type === 'published') this.#count('published', bucket);
    else if (event.type === 'backlog') this.#backlog[bucket] = event;
    else if (event.type === 'dead-letter') this.#deadLetters++;
    else if (event.type === 'fault') {
      const from = this.#faults.get(event.fault)?.from ?? event.t;
      this.#faults.set(event.fault, { from, to: event.state === 'fired' ? undefined : event.t });
    } else if (event.type === 'step' && !event.withheld) {
      for (const id of event.ids) {
        if (event.kind === 'deliver') this.#delivered(id, bucket);
        if (completes(event)) this.#completed(id, bucket, event.t);
      }
    }
  }

  data(): ChartData {
    const buckets = this.#bucketOf(this.#lastT) + 1;
    const line = (value: (bucket: number) => number | undefined): Line =>
      toLine(Array.from({ length: buckets }, (_, bucket) => value(bucket)));
    const rate = (name: string): Line => line((bucket) => ((this.#counts[name]![bucket] ?? 0) * 1000) / this.#bucketMs);
    const partitions = [...new Set(this.#backlog.flatMap((sample) => Object.keys(sample.partitions ?? {})))];
    const lag = partitions
      .slice(0, MOST_PARTITIONS)
      .map((name) => [`partition ${name}`, line((bucket) => this.#backlog[bucket]?.partitions?.[name])] as const);
    const charts: ChartData['charts'] = [
      {
        title: 'Throughput, messages a second',
        lines: { published: rate('published'), delivered: rate('delivered'), completed: rate('completed') },
      },
      {
        title: lag.length > 0 ? 'Lag, messages' : 'Backlog, messages',
        level: true,
        lines: { owed: line((bucket) => this.#backlog[bucket]?.owed), ...Object.fromEntries(lag) },
      },
      { title: 'Redeliveries a second', lines: { redelivered: rate('redelivered') } },
      {
        title: 'Dead letters',
        level: true,
        lines: { dead: line((at) => (at === buckets - 1 ? this.#deadLetters : this.#backlog[at]?.deadLetters)) },
      },
      {
        title: 'Latency from publish to ack, ms',
        lines: {
          mean: line((bucket) => this.#latency[bucket] && this.#latency[bucket].sum / this.#latency[bucket].count),
          max: line((bucket) => this.#latency[bucket]?.max),
        },
      },
    ];
    const faults = [...this.#faults].map(([index, { from, to = this.#lastT }]) => ({
      from: Math.round(from),
      to: Math.round(to),
      name: describeAction(this.#header.faults[index] ?? { do: 'fault' }),
    }));
    return { bucketMs: this.#bucketMs, buckets, faults, charts };
  }

  /** Bounded, should a history run on far past the duration in its result. */
  #bucketOf(t: number): number {
    return Math.min(10 * BUCKETS, Math.max(0, Math.floor(t / this.#bucketMs)));
  }

  #count(name: string, bucket: number): void {
    const counts = this.#counts[name]!;
    counts[bucket] = (counts[bucket] ?? 0) + 1;
  }

  #delivered(id: string, bucket: number): void {
    const message = this.#messages.get(id);
    this.#count('delivered', bucket);
    if (message?.delivered) this.#count('redelivered', bucket);
    if (message) message.delivered = true;
  }

  #completed(id: string, bucket: number, t: number): void {
    this.#count('completed', bucket);
    const message = this.#messages.get(id);
    if (message?.publishedAt === undefined) return;
    const latency = (this.#latency[bucket] ??= { sum: 0, count: 0, max: 0 });
    latency.sum += t - message.publishedAt;
    latency.count++;
    latency.max = Math.max(latency.max, t - message.publishedAt);
    message.publishedAt = undefined;
  }
}

function toLine(values: (number | undefined)[]): Line {
  const runs: { text: string; count: number }[] = [];
  for (const value of values) {
    const text = value === undefined ? '' : String(Math.round(value * 10) / 10);
    const last = runs.at(-1);
    if (last?.text === text) last.count++;
    else runs.push({ text, count: 1 });
  }
  return runs.map(({ text, count }) => (count > 1 ? `${text}*${count}` : text)).join(' ');
}
