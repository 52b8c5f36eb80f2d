// ${a.b} in a scenario's text. Anything without a dot is left for the shell.
import { tokenize } from '../effects/postgres/tokens.ts';

const PLACEHOLDER = /\$\{\s*([A-Za-z_]\w*(?:\.\w+)+)\s*\}/g;

export type Values = Record<string, string>;

const URL_PARTS = ['url', 'host', 'port', 'user', 'password', 'database'];
const partsOf = (name: string): string[] => URL_PARTS.map((part) => `${name}.${part}`);

export const NAME_PLACEHOLDERS = ['broker.source', 'broker.group'];
export const MESSAGE_PLACEHOLDERS = ['message.id', 'message.key', 'message.seq', ...NAME_PLACEHOLDERS];
export const CLIENT_PLACEHOLDERS = [
  ...['broker', 'postgres', 'http', 'smtp'].flatMap(partsOf),
  ...NAME_PLACEHOLDERS,
  'broker.kind',
  'broker.stream',
  'consumer.index',
  'consumer.port',
];

export const placeholdersIn = (text: string): string[] => Array.from(text.matchAll(PLACEHOLDER), (match) => match[1]!);

function valueOf(name: string, values: Values): string {
  const value = name.startsWith('env.') ? process.env[name.slice('env.'.length)] : values[name];
  if (value === undefined) throw new Error(`\${${name}} has no value with this broker`);
  return value;
}

export const fill = (text: string, values: Values): string =>
  text.replace(PLACEHOLDER, (_whole, name: string) => valueOf(name, values));

/** A value that is more than one word or number has to stand inside quotes, and stay there. */
export function fillSql(sql: string, values: Values): string {
  // The user has put the statement itself in a variable.
  if (/^\$\{\s*env\.\w+\s*\}$/.test(sql)) return fill(sql, values);
  const filled = (change: (value: string) => string): string =>
    sql.replace(PLACEHOLDER, (_whole, name: string) => change(valueOf(name, values)));
  const isWord = (value: string): boolean => /^(-(?=\d))?[\w.]*$/.test(value);
  const shape = (text: string): string =>
    Array.from(tokenize(text), (token) => token.text.replace(/^".*/s, '"')).join(' ');
  const quoted = filled((value) => value.replaceAll("'", "''"));
  const harmless = filled((value) => (isWord(value) ? value : 'x'));
  // The body of a function or a DO block is a string, and SQL as well.
  const opened = (text: string): string => text.replace(/\$(?:[a-z_]\w*)?\$/gi, ' ');
  const alike = (a: string, b: string): boolean => a === b || shape(a) === shape(b);
  if (alike(quoted, harmless) && alike(opened(quoted), opened(harmless))) return quoted;
  throw new Error("a placeholder's value would become part of the statement. Put the placeholder in single quotes");
}

/** Fills every text within plain data. */
export function fillAll<Data>(data: Data, values: Values, fillOne = fill): Data {
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === 'string' ? fillOne(value, values) : value,
  ) as Data;
}

/** The kind of quote that is open at the end of some shell text. */
function openQuote(shell: string): string {
  const unclosed = shell.replace(
    /\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"|(['"])[^]*$/g,
    (_whole, open?: string) => open ?? '',
  );
  return /['"]$/.exec(unclosed)?.[0] ?? '';
}

/** Values reach the command through variables, so that the shell never reads them as its own syntax. */
export function fillCommand(command: string, values: Values): { command: string; env: Values } {
  const env: Values = {};
  const filled = command.replace(PLACEHOLDER, (_whole, name: string, offset: number) => {
    const variable = `ACKPROOF_${name.replaceAll('.', '_')}`;
    env[variable] = valueOf(name, values);
    const quote = openQuote(command.slice(0, offset));
    return quote === '"' ? `\${${variable}}` : `${quote}"\${${variable}}"${quote}`;
  });
  return { command: filled, env };
}

/** `name.url` and its parts. Kafka's has no scheme, and a cluster's lists every node: the parts are the first one's. */
export function urlValues(name: string, url: string): Values {
  const first = url.split(',')[0]!;
  const { hostname, port, username, password, pathname } = new URL(first.includes('://') ? first : `tcp://${first}`);
  const database = decodeURIComponent(pathname.slice(1)) || (first.startsWith('amqp') ? '/' : '');
  const parts = [url, hostname, port, decodeURIComponent(username), decodeURIComponent(password), database];
  return Object.fromEntries(partsOf(name).map((part, index) => [part, parts[index]!]));
}
