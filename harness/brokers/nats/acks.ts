// What a publish to a delivery's reply subject means.
import parseDuration from 'parse-duration';
import { parseObject } from './frames.ts';

export type Answer =
  /** `next` also asks for another message, which comes in place of a reply. */
  { is: 'ack'; next: boolean } | { is: 'nak'; delayMs: number } | { is: 'term' } | { is: 'in-progress' };

export function parseAnswer(body: string): Answer | undefined {
  if (body === '' || body === '+ACK' || body === '+OK') return { is: 'ack', next: false };
  if (body.startsWith('+NXT')) return { is: 'ack', next: true };
  if (body.startsWith('-NAK')) return { is: 'nak', delayMs: nakDelayMs(body.slice('-NAK'.length).trim()) };
  if (body.startsWith('+TERM')) return { is: 'term' };
  return body === '+WPI' ? { is: 'in-progress' } : undefined;
}

/** Either `{"delay":nanoseconds}` or a Go duration. */
function nakDelayMs(argument: string): number {
  const delayMs = argument.startsWith('{')
    ? Number(parseObject<{ delay: number }>(argument)?.delay) / 1e6
    : parseDuration(argument);
  return delayMs && delayMs > 0 ? delayMs : 0;
}
