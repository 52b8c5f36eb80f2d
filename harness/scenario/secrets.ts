// Secrets stay in the user's own file and environment, and out of everything that a run writes.
import type { Path } from './layers.ts';
import { placeholdersIn } from './placeholders.ts';
import { textsIn } from './rules.ts';
import type { Scenario } from './schema.ts';

export const SECRET = '<secret>';

/** Among brokers, many a "key" is only a name, and blanking that out would garble every statement that has it. */
const SECRET_NAME =
  /pass|pwd|secret|token|credential|auth|apikey|(?<!routing|binding|partition|stream|list|queue|idempotency)[-_]key$/i;
const URL_PASSWORD = /(?<=:\/\/[^\s:/@]*:)[^\s@/]+(?=@)/g;
/** Shorter values, such as "1" or "true", would blank out ordinary text. */
const SHORTEST = 5;

const isLiteral = (text: string): boolean => placeholdersIn(text).length === 0;

function secretsAt(path: Path, text: string): string[] {
  if (!['consumer', 'producer', 'broker', 'messages'].includes(path[0] as string)) return [];
  const inUrls = text.match(URL_PASSWORD) ?? [];
  return (SECRET_NAME.test(String(path.at(-1))) ? [text, ...inUrls] : inUrls).filter(isLiteral);
}

/** Where a scenario has a secret written out. */
export function secretPaths({ written }: Scenario): Path[] {
  return [...textsIn(written)].filter(([path, text]) => secretsAt(path, text).length).map(([path]) => path);
}

/** Blanks out the scenario's secrets, those that it takes from the environment, and any password in a URL. */
export function redactorFor({ written }: Scenario): (text: string) => string {
  const secrets = [...textsIn(written)].flatMap(([path, text]) => [
    ...secretsAt(path, text),
    ...placeholdersIn(text)
      .filter((name) => name.startsWith('env.') && [name, String(path.at(-1))].some((word) => SECRET_NAME.test(word)))
      .map((name) => process.env[name.slice('env.'.length)] ?? ''),
  ]);
  const longestFirst = [...new Set(secrets)]
    .filter(({ length }) => length >= SHORTEST)
    .sort((a, b) => b.length - a.length);
  return (text) => {
    const blanked = longestFirst.reduce((rest, secret) => rest.replaceAll(secret, SECRET), text);
    return blanked.includes('://') ? blanked.replace(URL_PASSWORD, SECRET) : blanked;
  };
}
