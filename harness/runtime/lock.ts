import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 250;

/** Keeps other runs out, until the returned function is called. The lock of a run that was killed goes stale. */
export async function lock(path: string, onWait?: () => void): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  for (let tries = 0; ; tries++) {
    try {
      const release = await lockfile.lock(path, { realpath: false, stale: 15_000, update: 1000, onCompromised() {} });
      return () => release().catch(() => {});
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      if (tries === 0) onWait?.();
      await sleep(POLL_MS);
    }
  }
}
