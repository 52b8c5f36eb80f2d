import { execFileSync } from 'node:child_process';

/** For `expect.poll`, on a machine that may be very busy. */
export const PATIENTLY = { timeout: 50_000, interval: 20 };

/** Asks `ps`, and not the code under test. A zombie has ended. */
export function isAlive(pid: number): boolean {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
      .trim()
      .startsWith('Z');
  } catch {
    return false;
  }
}

/** The command that runs a module, given as text, which may import TypeScript files by their absolute paths. */
export function nodeRunning(source: string): [string, ...string[]] {
  return [process.execPath, '--import', 'tsx', '--input-type=module', '--eval', source];
}

/** For an import in such a module. */
export function harnessModule(path: string): string {
  return JSON.stringify(new URL(`../../harness/${path}`, import.meta.url).href);
}
