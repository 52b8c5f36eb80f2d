// The per-user cache. Each attempt at an install has a folder of its own, since conda's cannot be moved, and a symbolic
// link names the one that finished. So an interrupted install is never used, and two at once cannot spoil each other.
import { createHash } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import { removeAtExit } from '../leftovers.ts';
import { lock } from '../lock.ts';

export interface Entry {
  /** The name of the link. */
  link: string;
  /** What must be in the folder. */
  contents: string[];
}

export function cacheFolder(): string {
  return resolve(process.env.ACKPROOF_CACHE || envPaths('ackproof', { suffix: '' }).cache);
}

/** For the name of an entry, so that a change in how it is made gives a new one. */
export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 8);
}

/** Whether any user can get to this path, as far as it exists. */
export function openToAll(path: string): boolean {
  if (!existsSync(path)) return openToAll(dirname(path));
  const real = realpathSync(path);
  return (statSync(real).mode & 0o001) !== 0 && (real === dirname(real) || openToAll(dirname(real)));
}

/** The entry's folder, if it is complete. */
export function lookUpEntry({ link, contents }: Entry): string | undefined {
  return ['.', ...contents].every((path) => existsSync(join(link, path))) ? realpathSync(link) : undefined;
}

/** The entry's folder, which `fill` makes if need be. */
export async function ensureEntry(
  entry: Entry,
  fill: (folder: string, scratch: string) => Promise<void>,
  onWait?: () => void,
): Promise<string> {
  const ready = lookUpEntry(entry);
  if (ready) return ready;
  await mkdir(dirname(entry.link), { recursive: true });
  const unlock = await lock(entry.link, onWait);
  try {
    return lookUpEntry(entry) ?? (await attempt(entry, fill));
  } finally {
    await unlock();
  }
}

async function attempt(entry: Entry, fill: (folder: string, scratch: string) => Promise<void>): Promise<string> {
  await removeEarlierAttempts(entry.link);
  const home = await mkdtemp(`${entry.link}+`);
  const keep = removeAtExit({ folder: home });
  const [folder, scratch] = [join(home, 'files'), join(home, 'scratch')];
  try {
    await chmod(home, 0o755);
    await mkdir(scratch);
    await fill(folder, scratch);
    const missing = entry.contents.filter((path) => !existsSync(join(folder, path)));
    if (missing.length > 0) throw new Error(`it lacks ${missing.join(', ')}`);
    await rm(scratch, { recursive: true });
  } catch (error) {
    await rm(home, { recursive: true, force: true });
    throw error;
  } finally {
    keep();
  }
  await symlink(folder, entry.link);
  return realpathSync(folder);
}

async function removeEarlierAttempts(link: string): Promise<void> {
  const names = await readdir(dirname(link));
  const earlier = names.filter((name) => name === basename(link) || name.startsWith(`${basename(link)}+`));
  for (const name of earlier) await rm(join(dirname(link), name), { recursive: true, force: true, maxRetries: 3 });
}
