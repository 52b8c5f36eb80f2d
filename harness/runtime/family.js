// Which processes came from one command. JavaScript, since the reaper loads it too.
import { setTimeout as sleep } from 'node:timers/promises';
import { environmentOf, listProcesses, lookUp } from './process-table.js';

/** @typedef {import('./process-table.js').ProcessInfo} ProcessInfo */

/** The environment variable that still gives a process away after it has left its group and lost its parent. */
export const MARKER = 'ACKPROOF_TREE';

const QUIT_WAIT_MS = 3000;

/**
 * @typedef {object} Origin
 * @property {string} marker
 * @property {{ pid: number, started: number }} [leader] The first process, which leads a group of its own.
 * @property {NodeJS.Signals} [quitSignal] Makes the leader free what SIGKILL would leak, and end at once.
 */

export class Family {
  #origin;
  /** @type {Map<number, number>} The start time of each member, by pid. */
  #members = new Map();
  /** @type {WeakSet<ProcessInfo>} */
  #unmarked = new WeakSet();
  #over = false;

  /** @param {Origin} origin */
  constructor(origin) {
    this.#origin = origin;
    if (origin.leader) this.#members.set(origin.leader.pid, origin.leader.started);
  }

  /** The members that have not ended, oldest first. */
  living() {
    if (this.#over) return [];
    let living = this.#look();
    // A member may have forked and ended between the listing and the look at it.
    if (living.length === 0) living = this.#look();
    this.#over = living.length === 0;
    return living;
  }

  /**
   * Whether there was anybody to send it to.
   * @param {NodeJS.Signals} signal
   */
  signal(signal) {
    const living = this.living();
    const group = this.#origin.leader?.pid;
    // One call for the group, so that no member outlives another for long enough to react.
    if (group && living.some((member) => member.group === group)) send(-group, signal);
    for (const member of living) if (member.group !== group) send(member.pid, signal);
    return living.length > 0;
  }

  async kill() {
    while (this.signal('SIGKILL')) await sleep(1);
  }

  /** Kills them, after the leader has had its `quitSignal`. */
  async dispose() {
    const { leader, quitSignal } = this.#origin;
    const leaderLives = () => this.living().some(({ pid }) => pid === leader?.pid);
    if (leader && quitSignal && leaderLives()) {
      send(leader.pid, quitSignal);
      this.signal('SIGCONT');
      const deadline = Date.now() + QUIT_WAIT_MS;
      while (leaderLives() && Date.now() < deadline) await sleep(2);
    }
    await this.kill();
  }

  #look() {
    const table = listProcesses();
    for (let before = -1; before !== this.#members.size;) {
      before = this.#members.size;
      for (const info of table.values()) {
        if (!this.#isMember(info) && this.#belongs(info, table)) this.#members.set(info.pid, info.started);
      }
    }
    const living = [];
    for (const [pid, started] of this.#members) {
      const now = lookUp(pid);
      if (now?.started !== started) this.#members.delete(pid);
      else if (!now.ended) living.push(now);
    }
    return living.sort((a, b) => a.started - b.started || a.pid - b.pid);
  }

  /** @param {ProcessInfo} info */
  #isMember(info) {
    return this.#members.get(info.pid) === info.started;
  }

  /**
   * @param {ProcessInfo} info
   * @param {Map<number, ProcessInfo>} table
   */
  #belongs(info, table) {
    const { leader, marker } = this.#origin;
    if (info.ended || (leader && info.started < leader.started)) return false;
    // The table has an orphan's first parent, whose pid a member can have got since.
    const parent = table.get(info.parent);
    if (parent && this.#isMember(parent) && parent.started <= info.started) return true;
    // Once the group is empty, a stranger can get the leader's pid, and with it the group's number.
    if (info.group === leader?.pid && (table.get(leader.pid) ?? leader).started === leader.started) return true;
    if (this.#unmarked.has(info)) return false;
    const environment = environmentOf(info.pid);
    if (environment.includes(`${MARKER}=${marker}`)) return true;
    if (environment.length > 0) this.#unmarked.add(info);
    return false;
  }
}

/**
 * @param {number} pid
 * @param {NodeJS.Signals} signal
 */
export function send(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    // It has just ended. macOS says EPERM of a group of zombies.
    const { code } = /** @type {NodeJS.ErrnoException} */ (error);
    if (code !== 'ESRCH' && !(code === 'EPERM' && pid < 0)) throw error;
  }
}
