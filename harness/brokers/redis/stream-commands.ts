import type { Facts } from '../../history/events.ts';
import type { Sighting } from '../../wire/protocol.ts';
import type { Command, Meaning, Meanings } from './command.ts';
import { entryKey } from './ledger.ts';
import { items, textOf, type Value } from './resp.ts';

/** The options of a read that have values, and how many. */
const OPTION_VALUES: Record<string, number> = { GROUP: 2, COUNT: 1, BLOCK: 1, CLAIM: 1 };

export const streamCommands: Meanings = {
  XADD: (command) => ({ step: command.step('publish', command.word(0), command.idsIn(command.args.slice(1))) }),

  XREAD: read,
  XREADGROUP: read,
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

/** [GROUP group consumer] [COUNT n] [BLOCK ms] [CLAIM min-idle] [NOACK], in any order, then STREAMS key... id... */
function parseRead(command: Command): { options: Map<string, string[]>; starts: Map<string, string | undefined> } {
  const words = command.words(0);
  const options = new Map<string, string[]>();
  let at = 0;
  while (at < words.length) {
    const name = words[at++]!.toUpperCase();
    if (name === 'STREAMS') break;
    options.set(name, words.slice(at, (at += OPTION_VALUES[name] ?? 0)));
  }
  const keys = words.slice(at);
  const starts = keys.splice(keys.length / 2);
  return { options, starts: new Map(keys.map((key, index) => [key, starts[index]])) };
}

function read(command: Command): Meaning {
  const { ledger } = command;
  const { options, starts } = parseRead(command);
  const [group, consumer = ''] = options.get('GROUP') ?? [];
  const subscribes = starts.has(ledger.source);
  if (subscribes) {
    ledger.blocks(Number(options.get('BLOCK')?.[0]));
    if (group === undefined) ledger.groupless = true;
    else joins(command, group, consumer, options.get('CLAIM')?.[0]);
  }
  const facts = (key: string): Facts => {
    if (group === undefined) return { autoAck: true };
    const redelivered = starts.get(key) !== '>';
    // NOACK does not take an entry that is read again off the pending list.
    return options.has('NOACK') && !redelivered ? { redelivered, autoAck: true } : { redelivered };
  };
  const onStream = (pair: Value): Sighting[] => {
    const key = textOf(items(pair)[0]);
    return deliver(command, { key, group }, items(pair)[1], facts(key));
  };
  return { subscribes, onReply: (reply) => items(reply).flatMap(onStream) };
}

function joins(command: Command, group: string, consumer: string, minIdle: string | undefined): void {
  const { groups } = command.ledger;
  groups.set(group, (groups.get(group) ?? new Map<string, string>()).set(consumer, command.by));
  if (minIdle !== undefined) waitsFor(command, minIdle);
}

function waitsFor({ ledger }: Command, minIdle: string): void {
  if (Number(minIdle) > 0) ledger.minIdleMs = Math.max(ledger.minIdleMs ?? 0, Number(minIdle));
}

/** ... key group consumer min-idle ... */
function claim(command: Command, entriesIn: (reply: Value) => Value | undefined): Meaning {
  const [key, group] = [command.word(0), command.word(1)];
  const subscribes = key === command.ledger.source;
  if (subscribes) joins(command, group, command.word(2), command.word(3));
  return { subscribes, onReply: (reply) => deliver(command, { key, group }, entriesIn(reply), { redelivered: true }) };
}

/** With JUSTID, and for an entry that was deleted, there are no fields, and so no delivery. */
function deliver(
  command: Command,
  { key, group }: { key: string; group: string | undefined },
  entries: Value | undefined,
  ofRead: Facts,
): Sighting[] {
  return items(entries).flatMap((each) => {
    // A read with CLAIM adds the idle time and how often the entry was delivered before.
    const [entryId, fields, , before] = items(each);
    const [id] = command.idsIn(items(fields));
    if (id === undefined) return [];
    const entry = textOf(entryId);
    const facts: Facts = { entry, ...ofRead };
    if (Number(textOf(before)) > 0) facts.redelivered = true;
    if (group !== undefined && !facts.autoAck)
      command.ledger.delivered.set(entryKey(key, group, entry), { id, holder: command.by, again: !!facts.redelivered });
    return command.delivery(key, id, facts);
  });
}

/** ... IDS count id... */
function listed(command: Command): string[] {
  const at = command.find('IDS', 2);
  return command.words(at + 2, at + 2 + Number(command.word(at + 1)));
}

function settle(command: Command, kind: 'ack' | 'reject', entries: string[], facts?: Facts): Meaning {
  const [key, group] = [command.word(0), command.word(1)];
  const ids = new Set<string>();
  for (const entry of entries) {
    const name = entryKey(key, group, entry);
    const delivered = command.ledger.delivered.get(name);
    if (delivered) ids.add(delivered.id);
    if (kind === 'ack' && !delivered?.again) command.ledger.delivered.settle(name);
  }
  return ids.size === 0 ? {} : { step: command.step(kind, key, [...ids], facts) };
}
