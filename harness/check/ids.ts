import type { HistoryEvent } from '../history/events.ts';

/** The messages that an event is about. */
export function idsOf(event: HistoryEvent): readonly string[] {
  const { ids, id } = event as { ids?: string[]; id?: string };
  return ids ?? (id === undefined ? [] : [id]);
}

/** The number in the last seven characters of an id. If they are not all digits, still some number. */
export function numberOf(id: string): number {
  let number = 0;
  for (let at = Math.max(0, id.length - 7); at < id.length; at++) number = number * 10 + (id.charCodeAt(at) & 15);
  return number;
}
