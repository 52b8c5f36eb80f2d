import { setTimeout as sleep } from 'node:timers/promises';

/** Whether the work ended in time. It is not cancelled when it did not. */
export async function within(work: Promise<unknown>, ms: number): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<false>((resolve) => (timer = setTimeout(resolve, ms, false)));
  try {
    return await Promise.race([work.then(() => true), late]);
  } finally {
    clearTimeout(timer);
  }
}

export async function withDeadline<T>(work: Promise<T>, ms: number, failure: string): Promise<T> {
  if (await within(work, ms)) return work;
  throw new Error(`${failure} within ${ms / 1000} s`);
}

/** Ends early, and without an error, when the signal is aborted. */
export async function pause(ms: number, signal?: AbortSignal): Promise<void> {
  if (ms > 0) await sleep(ms, undefined, { signal }).catch(() => undefined);
}

/** For conditions on state in memory, which cost nothing to look at. False if the time ran out or on an abort. */
export async function until(holds: () => boolean, ms: number, signal?: AbortSignal): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (!holds()) {
    if (signal?.aborted || performance.now() > deadline) return false;
    await sleep(2);
  }
  return true;
}

/** For conditions that a server or the system has to be asked about, so the pauses grow. False if the time ran out. */
export async function poll(holds: () => boolean | Promise<boolean>, ms: number): Promise<boolean> {
  const deadline = performance.now() + ms;
  for (let pauseMs = 1; !(await holds()); pauseMs = Math.min(pauseMs * 2, 50)) {
    if (performance.now() > deadline) return false;
    await sleep(pauseMs);
  }
  return true;
}

/** Polls until the attempt succeeds. Throws its last error when the time is up, and a final one at once. */
export async function persist<T>(
  attempt: () => Promise<T>,
  ms: number,
  isFinal: (error: unknown) => boolean = () => false,
): Promise<T> {
  let last!: Promise<T>;
  await poll(() => (last = attempt()).then(() => true, isFinal), ms);
  return last;
}
