import type { Facts } from '../../history/events.ts';
import type { Sighting } from '../../wire/protocol.ts';
import type { Command, Meaning, Meanings } from './command.ts';
import { entryKey } from './ledger.ts';
import { items, textOf, type Value } from './resp.ts';

export const streamCommands: Meanings = {
  XADD(command) {
    command.ledger.written.set(command.word(0), { left: false });
    return { step: command.step('publish', command.word(0), command.idsIn(command.args.slice(1))) };
  },

  // XREADGROUP GROUP group consumer [COUNT n] [BLOCK ms] [CLAIM min-idle] [NOACK] STREAMS key... id...
  XREADGROUP(command) {
    const streams = command.find('STREAMS', 3);
    const option = (name: string): number => (command.find(name, 3) < streams ? command.find(name, 3) : -1);
    const starts = startsByKey(command, streams);
    const subscribes = starts.has(command.ledger.source);
    if (subscribes) joins(command, option('CLAIM') < 0 ? undefined : command.word(option('CLAIM') + 1));
    const facts = (key: string): Facts => ({
      redelivered: starts.get(key) !== '>',
      ...(option('NOACK') >= 0 && { autoAck: true }),
    });
    return {
      subscribes,
      onReply: (reply) => eachStream(reply, (key, entries) => deliver(command, key, entries, facts(key))),
    };
  },

  XREAD(command) {
    const subscribes = startsByKey(command, command.find('STREAMS', 0)).has(command.ledger.source);
    if (subscribes) command.ledger.groupless = true;
    return {
      subscribes,
      onReply: (reply) => eachStream(reply, (key, entries) => deliver(command, key, entries, { autoAck: true })),
    };
  },

  XCLAIM: (command) => claim(command, (reply) => reply),
  XAUTOCLAIM: (command) => claim(command, (reply) => items(reply)[1]),

  // XPENDING key group IDLE min-idle ...: how a client finds what to claim.
  XPENDING(command) {
    if (command.word(0) === command.ledger.source && command.find('IDLE', 2) === 2) waitsFor(command, command.word(3));
    return {};
  },

  XACK: (command) => settle(command, 'ack', command.words(2)),
  XACKDEL: (command) => settle(command, 'ack', listed(command)),
  XNACK: (command) => settle(command, 'reject', listed(command), { requeue: true }),
};

function startsByKey(command: Command, streamsAt: number): Map<string, string | undefined> {
  const words = command.words(streamsAt + 1);
  const starts = words.splice(words.length / 2);
  return new Map(words.map((key, index) => [key, starts[index]]));
}

function eachStream(reply: Value, read: (key: string, entries: Value | undefined) => Sighting[]): Sighting[] {
  return items(reply).flatMap((pair) => read(textOf(items(pair)[0]), items(pair)[1]));
}

/** A read and both claims have the group and the consumer as their second and third argument. */
function joins(command: Command, minIdle: string | undefined): void {
  command.ledger.group(command.word(1)).consumers.set(command.word(2), command.by);
  if (minIdle !== undefined) waitsFor(command, minIdle);
}

function waitsFor({ ledger }: Command, minIdle: string): void {
  if (Number(minIdle) > 0) ledger.minIdleMs = Math.max(ledger.minIdleMs ?? 0, Number(minIdle));
}

function claim(command: Command, entriesIn: (reply: Value) => Value | undefined): Meaning {
  const key = command.word(0);
  const subscribes = key === command.ledger.source;
  if (subscribes) joins(command, command.word(3));
  return { subscribes, onReply: (reply) => deliver(command, key, entriesIn(reply), { redelivered: true }) };
}

/** With JUSTID, and for an entry that was deleted, there are no fields, and so no delivery. */
function deliver(command: Command, key: string, entries: Value | undefined, facts: Facts): Sighting[] {
  const { ledger, by, verb } = command;
  return items(entries).flatMap((entry) => {
    // A read with CLAIM adds the idle time and how often the entry was delivered before.
    const [entryId, fields, , before] = items(entry);
    const [id] = command.idsIn(items(fields));
    if (id === undefined) return [];
    ledger.ids.set(entryKey(key, textOf(entryId)), id);
    if (key === ledger.source && verb !== 'XREAD') ledger.group(command.word(1)).holders.set(textOf(entryId), by);
    const claimed = Number(textOf(before)) > 0 && { redelivered: true };
    return command.delivery(key, id, { entry: textOf(entryId), ...facts, ...claimed });
  });
}

/** ... IDS count id... */
function listed(command: Command): string[] {
  const at = command.find('IDS', 2);
  return command.words(at + 2, at + 2 + Number(command.word(at + 1)));
}

function settle(command: Command, kind: 'ack' | 'reject', entries: string[], facts?: Facts): Meaning {
  const key = command.word(0);
  const ids = new Set(entries.flatMap((entry) => command.ledger.ids.get(entryKey(key, entry)) ?? []));
  return ids.size === 0 ? {} : { step: command.step(kind, key, [...ids], facts) };
}
