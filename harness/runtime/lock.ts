import { setTimeout as sleep } from 'node:timers/promises';
import { removeAtExit } from './leftovers.ts';

const POLL_MS = 250;

/** Keeps other runs out, until the returned function is called. A lock that even the reaper missed goes stale. */
export async function lock(path: string, onWait?: () => void): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  for (let tries = 0; ; tries++) {
    try {
      const release = await lockfile.lock(path, { realpath: false, stale: 15_000, update: 1000, onCompromised() {} });
      const forget = removeAtExit({ folder: `${path}.lock` });
      return async () => {
        forget();
        await release().catch(() => {});
      };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      if (tries === 0) onWait?.();
      await sleep(POLL_MS);
    }
  }
}
