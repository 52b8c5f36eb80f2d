// What the reference handlers need of a broker. Each file under sources/ gives it, on that broker's usual client.

export interface Delivery {
  /** The JSON text of the message. */
  body: string;
  /** The id that the broker or the producer gave this publish: another one each time the body is published. */
  publishId: string;
  /** From 1, as far as the broker tells. */
  attempt: number;
  ack(): Promise<void>;
  /** Has the message delivered again. */
  retry(): Promise<void>;
  /** Gives the message up: to the dead letters, where there are any. */
  reject(): Promise<void>;
  /** Publishes to another queue, subject, topic or key, and waits for the confirm. */
  publish(destination: string, body: string): Promise<void>;
}

export interface SourceOptions {
  url: string;
  source: string;
  group: string;
  /** `--auto-ack`: the client's or the broker's own way of acknowledging. `ack()` then does nothing. */
  autoAck: boolean;
  /** `--concurrency N`: how many messages may be handled side by side. Default 1. */
  concurrency: number;
  /** Every other `--name value`, for settings that only this broker has. A bare `--name` is "true". */
  flags: Record<string, string | undefined>;
}

/**
 * Consumes until the process ends, calling `handle` for each delivery. A source whose client does not reconnect
 * ends the process when the connection breaks. Gives a function that stops taking messages and closes cleanly.
 */
export type Consume = (
  options: SourceOptions,
  handle: (delivery: Delivery) => Promise<void>,
) => Promise<() => Promise<void>>;
