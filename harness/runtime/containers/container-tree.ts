// A consumer's container, as a `ProcessTree`. The engine signals it. Its processes are watched directly, where this
// machine shows them.
import { readFileSync } from 'node:fs';
import { Cleanup } from '../cleanup.ts';
import { Family, send } from '../family.js';
import { isBusy, lookUp } from '../process-table.js';
import { aimedAt, type ProcessTree } from '../process-tree.ts';
import type { Launch } from '../supervised.ts';
import type { Box } from './box.ts';
import type { Engine } from './engine.ts';

export interface Visible {
  pid: number;
  family: Family;
}

/** Undefined if the engine's processes are elsewhere, as in a VM, where its pids mean nothing here. */
export async function processesOf(engine: Engine, id: string): Promise<Visible | undefined> {
  try {
    const { Pid: pid } = (await engine.docker.getContainer(id).inspect()).State;
    if (!readFileSync(`/proc/${pid}/cgroup`, 'utf8').includes(id)) return undefined;
    return { pid, family: new Family({ marker: id, leader: { pid, started: lookUp(pid)?.started ?? 0 } }) };
  } catch {
    return undefined;
  }
}

export interface ContainerTreeOptions {
  /** What it sends has not arrived while this is still busy. */
  relay: Visible | undefined;
  onOutput: (line: string) => void;
}

export function startContainerTree(
  engine: Engine,
  makeBox: (cleanup: Cleanup) => Box,
  { relay, onOutput }: ContainerTreeOptions,
): ProcessTree {
  const cleanup = new Cleanup();
  const box = makeBox(cleanup);
  let visible: Visible | undefined;
  let paused = false;
  const launched = box.launch(onOutput).then(async (launch) => {
    visible = await processesOf(engine, box.id);
    return launch;
  });
  const exited = launched
    .then(({ ended }) => ended)
    .catch((error: Error) => {
      onOutput(`Could not start the container: ${error.message}`);
      return 'not started';
    });
  let ended = false;
  const gone = exited.then(async () => {
    ended = true;
    // What cannot be removed now goes with the engine's label.
    await cleanup.run().catch(() => {});
  });

  let lastRequest: Promise<unknown> = Promise.resolve();
  const request = (act: (launch: Launch) => Promise<void>): Promise<void> => {
    const done = lastRequest.then(() => launched.then(act, () => {}));
    lastRequest = done.catch(() => {});
    return done;
  };
  const deliver = async (launch: Launch, signal: NodeJS.Signals): Promise<void> => {
    if (signal !== 'SIGSTOP' && signal !== 'SIGCONT') return launch.signal(signal);
    if (ended || paused === (signal === 'SIGSTOP')) return;
    paused = !paused;
    await (paused ? launch.pause() : launch.resume());
  };
  const living = (): ReturnType<Family['living']> => visible?.family.living() ?? [];
  const kill = (): Promise<void> => request((launch) => launch.kill()).then(() => gone);
  const stoppedChildren: number[] = [];

  return {
    get pid() {
      return visible?.pid ?? NaN;
    },
    exited,
    pids: () => living().map(({ pid }) => pid),
    async signal(signal, aim = 'tree') {
      if (aim === 'child') {
        if (!visible) throw new Error("this machine does not show the processes in the engine's containers");
        const [child] = aimedAt(aim, visible.pid, living());
        if (child) send(child.pid, signal);
        if (child && signal === 'SIGSTOP') stoppedChildren.push(child.pid);
        return child !== undefined;
      }
      if (signal === 'SIGCONT') {
        const stopped = stoppedChildren.splice(0);
        for (const { pid } of living()) if (stopped.includes(pid)) send(pid, signal);
      }
      await request((launch) => deliver(launch, signal));
      return true;
    },
    // A frozen thread shows as waiting for the disk.
    busy: () =>
      visible && [...(paused ? [] : living()), ...(relay?.family.living() ?? [])].some(({ pid }) => isBusy(pid)),
    gone: () => gone,
    kill,
    dispose: kill,
  };
}
