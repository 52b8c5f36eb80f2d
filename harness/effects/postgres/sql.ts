// What the text of a query tells: a label that is the same for each message, and what its statements do.
import { tokenize, type Token } from './tokens.ts';

/** `other` includes a SELECT that calls a function: whether that writes cannot be seen from here. */
export type Action = 'begin' | 'commit' | 'rollback' | 'write' | 'other';

export interface Sql {
  label: string;
  /** One for each statement that is not empty. */
  actions: Action[];
  /** It is one COPY, whose rows the client sends afterwards. */
  copiesIn?: boolean;
  /** The prepared statement that a DEALLOCATE names. */
  deallocates?: string;
}

const MAX_LABEL = 500;

const COPY_IN = /^copy\b.* from stdin\b/;

/** Matched against a statement's words, in lower case. The first that fits counts. */
const ACTIONS: [RegExp, Action][] = [
  [/^commit prepared\b/, 'write'],
  [/^rollback (prepared|(work |transaction )?to)\b/, 'other'],
  [/^(begin|start transaction)\b/, 'begin'],
  [/^(commit|end)\b/, 'commit'],
  [/^(rollback|abort|prepare transaction)\b/, 'rollback'],
  [/^(insert|update|delete|merge|truncate|create|alter|drop|grant|revoke|refresh|notify|call|do)\b/, 'write'],
  [COPY_IN, 'write'],
  [/^(with|select)\b.* (into|delete from|(?<!for |key )update)\b/, 'write'],
];

const wordsOf = (statement: Token[]): string =>
  statement.flatMap((token) => (token.kind === 'word' ? [token.text.toLowerCase()] : [])).join(' ');

const actionOf = (words: string): Action => ACTIONS.find(([pattern]) => pattern.test(words))?.[1] ?? 'other';

function split(text: string): Token[][] {
  const statements: Token[][] = [[]];
  for (const token of tokenize(text)) {
    if (token.text === ';') statements.push([]);
    else statements.at(-1)!.push(token);
  }
  return statements.filter((statement) => statement.length > 0);
}

function labelOf(statement: Token[]): string {
  const text = statement.map((token, index) => (token.spaced && index > 0 ? ' ' : '') + token.text).join('');
  return (
    text
      .slice(0, 20 * MAX_LABEL)
      // The sign belongs to the value.
      .replace(/([(,=+-] ?)-\?/g, '$1?')
      // Lists are as long as the batch. The last row may have been cut off above.
      .replace(/\b(in ?\((?:\?|\$\d+))(?:, ?(?:\?|\$\d+))+\)/gi, '$1)')
      .replace(/\b(values ?\((?:[^()]|\([^()]*\))*\))(?: ?, ?\((?:[^()]|\([^()]*\))*(?:\)|$))+/gi, '$1')
      // Drivers number these names.
      .replace(/^((?:release |rollback to )?savepoint|release|rollback to|deallocate|close|declare) \S*\d\S*/i, '$1 ?')
  );
}

function deallocated([statement]: Token[][]): string | undefined {
  if (statement?.[0]?.text.toLowerCase() !== 'deallocate') return undefined;
  const { kind, text } = statement.at(-1)!;
  return kind === 'word' ? text.toLowerCase() : text.slice(1, -1);
}

function readAnew(text: string): Sql {
  const statements = split(text);
  const words = statements.map(wordsOf);
  const label = statements.slice(0, MAX_LABEL).map(labelOf).join('; ');
  return {
    label: label.length > MAX_LABEL ? `${label.slice(0, MAX_LABEL)}…` : label,
    actions: words.map(actionOf),
    copiesIn: words.length === 1 && COPY_IN.test(words[0]!),
    deallocates: deallocated(statements),
  };
}

const REMEMBERED = { texts: 500, length: 10_000 };
const remembered = new Map<string, Sql>();

/** Most clients send the same few texts again for each message. */
export function readSql(text: string): Sql {
  if (text.length > REMEMBERED.length) return readAnew(text);
  if (remembered.size > REMEMBERED.texts) remembered.clear();
  if (!remembered.has(text)) remembered.set(text, readAnew(text));
  return remembered.get(text)!;
}
