// Which of JetStream's errors pass, and which are its answer.
import { NatsError } from 'nats';
import { persist } from '../../waiting.ts';

/** Several elections, on a busy machine. */
const PATIENCE_MS = 60_000;
/** JetStream's "temporarily unavailable", "no suitable peers", "stream is offline" and "consumer is offline". */
const PASSING_ERRORS = [10008, 10005, 10118, 10119];

/** Asking again would not help. */
export class FinalError extends Error {}

/** The server has answered, and would say the same again. */
export function isAnswer(error: unknown): boolean {
  const code = error instanceof NatsError ? error.api_error?.err_code : undefined;
  return error instanceof FinalError || (code !== undefined && !PASSING_ERRORS.includes(code));
}

/** Tries again through an election or a start. */
export function patiently<T>(attempt: () => Promise<T>): Promise<T> {
  return persist(attempt, PATIENCE_MS, isAnswer);
}

/** Undefined where the stream, consumer or message does not exist. */
export async function ifFound<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof NatsError && error.api_error?.code === 404) return undefined;
    throw error;
  }
}
