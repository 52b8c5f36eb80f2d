import { relative } from 'node:path';
import { printable } from '../../reports/text.ts';
import { select, type Selection } from './select.ts';

export function list(paths: string[], selection: Selection): number {
  let lastFile;
  for (const { file, name, tags, expect } of select(paths, selection)) {
    if (file !== lastFile) console.log(printable(relative('', (lastFile = file))));
    console.log(
      printable(`  ${name}: expects ${[expect].flat().join(', ')}${tags.length ? ` [${tags.join(', ')}]` : ''}`),
    );
  }
  return 0;
}
