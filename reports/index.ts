import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunResult } from '../harness/history/result.ts';
import type { Change } from './baseline.ts';
import { renderPage } from './html/page.ts';
import { renderJunit } from './junit.ts';
import { renderMarkdown } from './markdown.ts';

/**
 * Writes index.html, junit.xml and summary.md, from the result and the histories under `outDir`.
 * `changes` is the comparison with a baseline, if there is one.
 */
export async function writeReports(outDir: string, result: RunResult, changes?: Change[]): Promise<void> {
  await mkdir(outDir, { recursive: true });
  await Promise.all([
    writeFile(join(outDir, 'junit.xml'), renderJunit(result, outDir)),
    writeFile(join(outDir, 'summary.md'), renderMarkdown(result, outDir, changes)),
    renderPage(result, outDir, changes).then((page) => writeFile(join(outDir, 'index.html'), page)),
  ]);
}
