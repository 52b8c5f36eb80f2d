import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { RunResult } from '../harness/history/result.ts';
import { renderJunit } from './junit.ts';
import { renderMarkdown } from './markdown.ts';
import { formatScenario } from './terminal.ts';
import { escapeMarkup } from './text.ts';
import { tallyOf } from './wording.ts';

/** Writes index.html, junit.xml and summary.md, from the result and the histories under `outDir`. */
export async function writeReports(outDir: string, result: RunResult): Promise<void> {
  const scenarios = result.scenarios.map((scenario) => `<pre>${escapeMarkup(formatScenario(scenario, outDir))}</pre>`);
  const page = `<!doctype html><meta charset="utf-8"><title>ackproof</title><h1>${tallyOf(result)}</h1>${scenarios.join('')}`;
  await mkdir(outDir, { recursive: true });
  await Promise.all([
    writeFile(join(outDir, 'index.html'), page),
    writeFile(join(outDir, 'junit.xml'), renderJunit(result, outDir)),
    writeFile(join(outDir, 'summary.md'), renderMarkdown(result, outDir)),
  ]);
}
