// What the system says of its processes: /proc on Linux, `ps` elsewhere. JavaScript, since the reaper loads it too.
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readdirSync, readFileSync, readSync } from 'node:fs';

/**
 * @typedef {object} ProcessInfo
 * @property {number} pid
 * @property {number} parent
 * @property {number} group
 * @property {number} started In clock ticks since boot, which tells two holders of one pid apart. 0 without /proc.
 * @property {boolean} ended A zombie.
 */

export const hasProc = process.platform === 'linux';

/** A pid that was listed twice within this time is the same process: pids do not come round that fast. */
const REMEMBER_MS = 3000;

/** @type {Map<number, ProcessInfo>} */
let known = new Map();
let listedAt = 0;
const statBuffer = Buffer.alloc(1024);

/**
 * Every process, as it was when it was first seen, so that a call reads only the new ones.
 * @returns {Map<number, ProcessInfo>}
 */
export function listProcesses() {
  if (!hasProc) return (known = listWithPs());
  if (Date.now() - listedAt > REMEMBER_MS) known.clear();
  listedAt = Date.now();
  /** @type {Map<number, ProcessInfo>} */
  const listed = new Map();
  for (const pid of numberedEntries('/proc')) {
    const info = known.get(pid) ?? lookUp(pid);
    if (info) listed.set(pid, info);
  }
  return (known = listed);
}

/**
 * One process as it is now (without /proc: as last listed).
 * @param {number} pid
 * @returns {ProcessInfo | undefined}
 */
export function lookUp(pid) {
  if (!hasProc) return known.get(pid);
  const fields = readStat(`/proc/${pid}/stat`);
  if (!fields) return undefined;
  // The first thread shows as a zombie while the others still hold the files and sockets.
  const ended = (fields[0] === 'Z' || fields[0] === 'X') && Number(fields[17]) <= 1;
  return { pid, parent: Number(fields[1]), group: Number(fields[2]), started: Number(fields[19]), ended };
}

/**
 * Whether one of its threads is runnable or waits for the disk.
 * @param {number} pid
 */
export function isBusy(pid) {
  return numberedEntries(`/proc/${pid}/task`).some((thread) => {
    const state = readStat(`/proc/${pid}/task/${thread}/stat`)?.[0];
    return state === 'R' || state === 'D';
  });
}

/**
 * The `NAME=value` entries that it was started with. Empty during an exec, and where they cannot be read.
 * @param {number} pid
 */
export function environmentOf(pid) {
  return hasProc ? readList(`/proc/${pid}/environ`) : [];
}

/** @param {number} pid */
export function argumentsOf(pid) {
  if (hasProc) return readList(`/proc/${pid}/cmdline`);
  return orElse(() => ps('-o', 'command=', '-p', String(pid)).split(/\s+/), []);
}

function listWithPs() {
  const rows = ps('-A', '-o', 'pid=,ppid=,pgid=,stat=').split('\n');
  return new Map(
    rows.map((row) => {
      const [pid, parent, group, state] = row.trim().split(/\s+/);
      const ended = state?.startsWith('Z') ?? false;
      return [Number(pid), { pid: Number(pid), parent: Number(parent), group: Number(group), started: 0, ended }];
    }),
  );
}

/** @param {string[]} args */
function ps(...args) {
  return execFileSync('ps', args, { encoding: 'utf8' }).trim();
}

/**
 * The fields after the program's name, which may itself hold spaces and brackets.
 * @param {string} path
 */
function readStat(path) {
  return orElse(() => {
    const file = openSync(path, 'r');
    try {
      const text = statBuffer.toString('latin1', 0, readSync(file, statBuffer));
      return text.slice(text.lastIndexOf(')') + 2).split(' ', 20);
    } finally {
      closeSync(file);
    }
  }, undefined);
}

/** @param {string} path */
function readList(path) {
  return orElse(() => readFileSync(path, 'utf8').split('\0').filter(Boolean), []);
}

/** @param {string} folder */
function numberedEntries(folder) {
  return orElse(() => readdirSync(folder).map(Number).filter(Number.isInteger), []);
}

/**
 * A process can end between any two looks at it.
 * @template T
 * @param {() => T} look
 * @param {T} fallback
 */
function orElse(look, fallback) {
  try {
    return look();
  } catch {
    return fallback;
  }
}
