/** Calls `look` again and again, never twice at once. The returned function stops that, and throws if a call failed. */
export function repeat(look: () => Promise<void>, everyMs: number): () => Promise<void> {
  let current = Promise.resolve();
  let stopped = false;
  const timer = setTimeout(() => {
    current = look().then(() => void (stopped || timer.refresh()));
    current.catch(() => {});
  }, everyMs).unref();
  return () => {
    stopped = true;
    clearTimeout(timer);
    return current;
  };
}
