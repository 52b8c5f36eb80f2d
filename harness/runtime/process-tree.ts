// A command and everything that it starts, as one thing to signal, watch and kill.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { poll } from '../waiting.ts';
import { Family, MARKER, send, type Origin } from './family.js';
import { removeAtExit } from './leftovers.ts';
import { failureOf, LastLines, readLines } from './output.ts';
import { argumentsOf, hasProc, isBusy, lookUp, type ProcessInfo } from './process-table.js';
import type { Command } from './service.ts';

/** `main` is the program itself, and not a `sh -c` around it. `child` is the newest of its descendants. */
export type Aim = 'tree' | 'main' | 'child';

export interface TreeOptions {
  cwd?: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  uid?: number;
  gid?: number;
  /** See `Service.quitSignal`. */
  quitSignal?: NodeJS.Signals;
  /** Each line of standard output and standard error. Very long ones are cut. */
  onOutput: (line: string) => void;
}

export interface ProcessTree {
  /** The first process. NaN if the command could not be started, which its output and `exited` then say. */
  readonly pid: number;
  /** How the first process ended: `code 0`, `SIGKILL`. Others may live on. */
  readonly exited: Promise<string>;
  pids(): number[];
  /** False if there was no such process. For a container, it takes a while. */
  signal(signal: NodeJS.Signals, aim?: Aim): boolean | Promise<boolean>;
  /** Whether any thread is runnable or waits for the disk. Undefined where that cannot be told. */
  busy(): boolean | undefined;
  /** Resolves once every process has ended, and the output is read. */
  gone(): Promise<void>;
  /** SIGKILL for all, until they are gone. */
  kill(): Promise<void>;
  /** As `kill`, but with the `quitSignal` first. */
  dispose(): Promise<void>;
}

const SHELLS = new Set(['sh', 'bash', 'dash', 'ash', 'zsh']);
/** A process that is not of the tree can have been handed the pipes, and would keep them open for ever. */
const OUTPUT_WAIT_MS = 1000;

export function startTree([executable, ...args]: Command, options: TreeOptions): ProcessTree {
  const { cwd, env, uid, gid, quitSignal, onOutput } = options;
  const origin: Origin = { marker: randomUUID(), quitSignal };
  const forgetMarker = removeAtExit({ tree: origin });
  const child = spawn(executable, args, {
    cwd,
    uid,
    gid,
    env: { ...env, [MARKER]: origin.marker },
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const pid = child.pid ?? NaN;
  if (child.pid) origin.leader = { pid, started: lookUp(pid)?.started ?? 0 };
  const forget = removeAtExit({ tree: origin });
  forgetMarker();
  const family = new Family(origin);

  const closed = new Promise((resolve) => child.once('close', resolve));
  const exited = new Promise<string>((resolve) => {
    child.once('exit', (code, signal) => resolve(signal ?? `code ${code}`));
    child.once('error', (error) => {
      onOutput(`Could not start ${executable}${cwd ? ` in ${cwd}` : ''}: ${error.message}`);
      resolve(error.message);
    });
  });
  const pipes = child.pid ? [child.stdout, child.stderr] : [];
  for (const pipe of pipes) readLines(pipe, onOutput);

  const gone = exited.then(async () => {
    await poll(() => family.living().length === 0, Infinity);
    forget();
    const giveUp = setTimeout(() => pipes.forEach((pipe) => pipe.destroy()), OUTPUT_WAIT_MS);
    await closed;
    clearTimeout(giveUp);
  });

  return {
    pid,
    exited,
    pids: () => family.living().map((member) => member.pid),
    signal(signal, aim = 'tree') {
      if (aim === 'tree') return family.signal(signal);
      const targets = aimedAt(aim, pid, family.living());
      for (const target of targets) send(target.pid, signal);
      return targets.length > 0;
    },
    busy: () => (hasProc ? family.living().some((member) => isBusy(member.pid)) : undefined),
    gone: () => gone,
    kill: () => family.kill().then(() => gone),
    dispose: () => family.dispose().then(() => gone),
  };
}

/** Runs a command to its end. Gives its output, or throws with the last of it. */
export async function runToEnd(
  command: Command,
  options: Omit<TreeOptions, 'onOutput'>,
  signal?: AbortSignal,
): Promise<string> {
  signal?.throwIfAborted();
  const output = new LastLines(10_000);
  const tree = startTree(command, { ...options, onOutput: (line) => output.add(line) });
  const interrupt = (): void => void tree.signal('SIGKILL');
  signal?.addEventListener('abort', interrupt);
  const ending = await tree.exited;
  signal?.removeEventListener('abort', interrupt);
  await tree.kill();
  if (ending !== 'code 0') throw failureOf(command, ending, output.text(30));
  return output.text();
}

export function aimedAt(aim: 'main' | 'child', leader: number, living: ProcessInfo[]): ProcessInfo[] {
  const main = living.filter(({ pid }) => pid === leader).flatMap((first) => unwrap(first, living));
  const below = new Set(main.flatMap((program) => descendants(program, living)));
  return aim === 'main' ? main : living.filter((member) => below.has(member)).slice(-1);
}

/** The programs that a `sh -c` or a container's init runs, or the process itself if it is anything else. */
function unwrap(member: ProcessInfo, living: ProcessInfo[]): ProcessInfo[] {
  const [program = '', flag] = argumentsOf(member.pid);
  const wraps = basename(program) === 'docker-init' || (SHELLS.has(basename(program)) && flag === '-c');
  const children = wraps ? childrenOf(member, living) : [];
  return children.length > 0 ? children.flatMap((child) => unwrap(child, living)) : [member];
}

function descendants(member: ProcessInfo, living: ProcessInfo[]): ProcessInfo[] {
  return childrenOf(member, living).flatMap((child) => [child, ...descendants(child, living)]);
}

function childrenOf({ pid }: ProcessInfo, living: ProcessInfo[]): ProcessInfo[] {
  return living.filter(({ parent }) => parent === pid);
}
