// What the rows of a scenario's queries mean.
import type { Landed } from '../dependency.ts';

/** Values are as PostgreSQL writes them. */
export interface TextResult {
  fields: { name: string; dataTypeID: number }[];
  rows: (string | null)[][];
}

export interface InvariantResult {
  holds: boolean;
  detail?: string;
}

const BOOLEAN = 16;
const ROWS_SHOWN = 3;

export function landedOf({ fields, rows }: TextResult): Landed[] {
  const names = fields.map((field) => field.name);
  const [idColumn, countColumn] = [names.indexOf('id'), names.indexOf('count')];
  if (idColumn < 0) {
    const found = names.join(', ') || 'none';
    throw new Error(`the query must give the message id in a column named id ("... as id"); its columns: ${found}`);
  }
  return rows.flatMap((row) => {
    // Such as the row of a counter that no message has reached yet.
    const text = countColumn < 0 ? '1' : row[countColumn];
    if (text != null && /^0(\.0*)?$/.test(text)) return [];
    const id = row[idColumn]?.trim();
    if (id === undefined) throw new Error('the query gave a row whose id is null');
    if (text == null || !/^\d{1,15}(\.0*)?$/.test(text)) {
      throw new Error(`count must say how often the effect was applied, as a whole number; for ${id} it is ${text}`);
    }
    return [{ id, count: Number(text) }];
  });
}

export function invariantOf({ fields, rows }: TextResult): InvariantResult {
  if (rows.length === 0) return { holds: true };
  if (rows.length === 1 && fields.length === 1 && fields[0]!.dataTypeID === BOOLEAN) {
    const value = rows[0]![0];
    return value === 't' ? { holds: true } : { holds: false, detail: `it gave ${value === 'f' ? 'false' : 'null'}` };
  }
  const shown = rows
    .slice(0, ROWS_SHOWN)
    .map((row) => fields.map((field, column) => `${field.name}=${row[column]?.slice(0, 100) ?? 'null'}`).join(', '));
  if (rows.length > ROWS_SHOWN) shown.push('…');
  return { holds: false, detail: `it gave ${rows.length} ${rows.length === 1 ? 'row' : 'rows'}: ${shown.join('; ')}` };
}
