// Cuts SQL into tokens, as far as labels and telling statements apart need it. Text that is no SQL gives tokens too.

export interface Token {
  kind: 'word' | 'literal' | 'other';
  text: string;
  /** White space or a comment came before it. */
  spaced: boolean;
}

const GAP = /\s+|--[^\n\r]*/y;
const STRING_OPENER = /(?:[ebnx]|u&)?'|\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$/iy;
const NUMBER = /(?:\d[\d_]*\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy;
const WORD = /[a-z_\x80-\uffff][\w$\x80-\uffff]*/iy;
const OTHER = /"[^"]*"?|\$\d+|[^]/y;

function matchAt(pattern: RegExp, sql: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(sql)?.[0];
}

/** Block comments nest. */
function commentEnd(sql: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark; (mark = marks.exec(sql));) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return sql.length;
}

// A loop, because one pattern for a whole string overflows the stack on a long one.
function stringEnd(sql: string, start: number, opener: string): number {
  if (opener.startsWith('$')) {
    const closer = sql.indexOf(opener, start);
    return closer < 0 ? sql.length : closer + opener.length;
  }
  const marks = /^e/i.test(opener) ? /\\[^]|''?/g : /''?/g;
  marks.lastIndex = start;
  for (let mark; (mark = marks.exec(sql));) if (mark[0] === "'") return marks.lastIndex;
  return sql.length;
}

/** Leaves out white space and comments. The text of a string or number is `?`. */
export function* tokenize(sql: string): Generator<Token> {
  let spaced = false;
  for (let at = 0; at < sql.length;) {
    const gapEnd = sql.startsWith('/*', at) ? commentEnd(sql, at) : at + (matchAt(GAP, sql, at)?.length ?? 0);
    if (gapEnd > at) {
      at = gapEnd;
      spaced = true;
      continue;
    }
    const opener = matchAt(STRING_OPENER, sql, at);
    const literal = opener ?? matchAt(NUMBER, sql, at);
    if (literal) {
      at = opener ? stringEnd(sql, at + opener.length, opener) : at + literal.length;
      yield { kind: 'literal', text: '?', spaced };
    } else {
      const word = matchAt(WORD, sql, at);
      const text = word ?? matchAt(OTHER, sql, at)!;
      at += text.length;
      yield { kind: word ? 'word' : 'other', text, spaced };
    }
    spaced = false;
  }
}
