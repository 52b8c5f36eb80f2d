// `consumer.build`: what a consumer needs done with the user's own network, since it has none in a trial.
import { mkdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { lock } from '../runtime/lock.ts';
import { cacheFolder, digestOf } from '../runtime/native/cache.ts';
import { runToEnd } from '../runtime/process-tree.ts';
import { fillCommand } from '../scenario/placeholders.ts';
import type { Scenario } from '../scenario/schema.ts';
import type { RunContext } from './audit.ts';

/** A build with nothing to do is not worth a line. */
const SLOW_MS = 2000;

/** For each run: by folder and command, so that scenarios with the same consumer build it once. */
const builds = new WeakMap<RunContext, Map<string, Promise<void>>>();

export function build(run: RunContext, { consumer: { build: written, cwd } }: Scenario): Promise<void> | undefined {
  if (written === undefined) return undefined;
  const started = builds.get(run) ?? new Map<string, Promise<void>>();
  builds.set(run, started);
  const key = JSON.stringify([cwd, written]);
  if (!started.has(key)) started.set(key, buildAlone(run, written, cwd));
  return started.get(key);
}

/** Two installs into one folder spoil each other, and shards on one machine would start them together. */
async function buildAlone({ lab, stop }: RunContext, written: string, cwd: string): Promise<void> {
  const { command, env } = fillCommand(written, {});
  await mkdir(cacheFolder(), { recursive: true });
  const slow = setTimeout(
    () => lab.onProgress?.(`Running consumer.build in ${relative('', cwd) || '.'}`),
    SLOW_MS,
  ).unref();
  const release = await lock(join(cacheFolder(), `build-${digestOf(cwd)}`));
  try {
    await runToEnd(['/bin/sh', '-c', command], { cwd, env: { ...process.env, ...env } }, stop.signal);
  } finally {
    clearTimeout(slow);
    await release();
  }
}
