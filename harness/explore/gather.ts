// Brings the histories and repro files of stored results into one out folder.
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { RunResult } from '../history/result.ts';
import { movedRepro } from './repro.ts';

export interface Stored {
  folder: string;
  result: RunResult;
}

/** Changes the paths in the results where two of them had the same. A file that is missing is left out. */
export async function gatherFiles(all: Stored[], out: string): Promise<void> {
  const taken = new Set<string>();
  for (const stored of all) {
    const moved = new Map<string, string>();
    const bring = async (path: string, write: (from: string, to: string) => Promise<void>): Promise<string> => {
      if (moved.has(path)) return moved.get(path)!;
      let free = path;
      for (let copy = 2; taken.has(free); copy++) free = path.replace(/(\.\w+)?$/, `-${copy}$1`);
      taken.add(free);
      moved.set(path, free);
      await mkdir(dirname(join(out, free)), { recursive: true });
      if (existsSync(join(stored.folder, path))) await write(join(stored.folder, path), join(out, free));
      return free;
    };
    for (const { trialResults, anomalies, file } of stored.result.scenarios) {
      for (const each of [...trialResults, ...anomalies]) each.history = await bring(each.history, copyFile);
      // A repro finds its consumer from where it was written, which may have been the same checkout on another machine.
      const writtenIn = (existsSync(file) && stored.result.out) || stored.folder;
      for (const finding of anomalies) {
        const origin = resolve(writtenIn, finding.repro);
        finding.repro = await bring(finding.repro, async (from, to) =>
          writeFile(to, movedRepro(await readFile(from, 'utf8'), origin, to)),
        );
      }
    }
  }
}
