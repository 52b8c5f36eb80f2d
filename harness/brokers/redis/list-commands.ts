import type { Command, Meaning, Meanings } from './command.ts';
import { items, textOf, type Value } from './resp.ts';

/** The key that a pop took from, and what it took. */
type Popped = (reply: Value) => [key: string, taken: Value | undefined];

const keyAndItems: Popped = (reply) => [textOf(items(reply)[0]), items(reply)[1]];

export const listCommands: Meanings = {
  LPUSH: push,
  LPUSHX: push,
  RPUSH: push,
  RPUSHX: push,

  LPOP: plainPop,
  RPOP: plainPop,
  BLPOP: blocking(-1, (command) => pop(command, command.words(0, -1), keyAndItems)),
  BRPOP: blocking(-1, (command) => pop(command, command.words(0, -1), keyAndItems)),
  LMPOP: (command) => pop(command, command.words(1, 1 + Number(command.word(0))), keyAndItems),
  BLMPOP: blocking(0, (command) => pop(command, command.words(2, 2 + Number(command.word(1))), keyAndItems)),

  LMOVE: move,
  BLMOVE: blocking(-1, move),
  RPOPLPUSH: move,
  BRPOPLPUSH: blocking(-1, move),

  LREM(command) {
    const ids = command.idsIn([command.args[2]]);
    return ids.length === 0 ? {} : { step: command.step('ack', command.word(0), ids) };
  },
};

/** The argument at `timeoutAt` says for how many seconds. */
function blocking(timeoutAt: number, meaningOf: Meanings[string]): Meanings[string] {
  return (command) => {
    const meaning = meaningOf(command);
    if (meaning.subscribes) command.ledger.blocks(1000 * Number(textOf(command.args.at(timeoutAt))));
    return meaning;
  };
}

const movedKey = ({ by }: Command, list: string): string => `${by} ${list}`;

function push(command: Command): Meaning {
  const key = command.word(0);
  if (command.verb.startsWith('L')) command.ledger.pushedLeft.add(key);
  return { step: command.step('publish', key, command.idsIn(command.args.slice(1))) };
}

function plainPop(command: Command): Meaning {
  const key = command.word(0);
  const { processing, moved } = command.ledger;
  if (!processing.has(key)) return pop(command, [key], (reply) => [key, reply]);
  // A worker with a processing list of its own may ack by popping it, without naming the item.
  const ids = moved.get(movedKey(command, key)) ?? [];
  if (ids.length > 0) moved.delete(movedKey(command, key));
  return { step: command.step('ack', key, ids) };
}

function pop(command: Command, keys: string[], popped: Popped): Meaning {
  return {
    subscribes: keys.includes(command.ledger.source),
    onReply(reply) {
      const [key, taken] = popped(reply);
      const each = Array.isArray(taken) ? taken : [taken];
      return each.flatMap((item) => command.delivery(key, command.idsIn([item])[0], { autoAck: true }));
    },
  };
}

function move(command: Command): Meaning {
  const { ledger } = command;
  const [from, to] = [command.word(0), command.word(1)];
  if (from === ledger.source) {
    ledger.processing.add(to);
    return {
      subscribes: true,
      onReply(item) {
        const [[id], key] = [command.idsIn([item]), movedKey(command, to)];
        if (id !== undefined) ledger.moved.set(key, ledger.moved.has(key) ? [] : [id]);
        return command.delivery(from, id);
      },
    };
  }
  return {
    onReply(item) {
      const ids = command.idsIn([item]);
      return ids.length === 0 ? [] : [{ saw: 'note', note: 'moved', ids, facts: { from, to } }];
    },
  };
}
