import { readFileSync } from 'node:fs';
import type { Address } from '../service.ts';
import { formatAddress, isThisMachine } from './destination.ts';
import { readTcpTable } from './tcp-table.ts';

/** How long a consumer may wait for a port on which it is itself about to listen. */
const ownListenerGraceMs = 2000;

/**
 * Finds the connections in a namespace that nobody accepts. The kernel counts every one, however short its life, and
 * the counters are cheap to read. The table of sockets, which is not, is read only when they have moved.
 */
export class Attempts {
  private readonly before: Counters;
  private opened: number;
  private readonly seen = new Set<string>();
  private readonly local = new Map<string, { address: Address; due: number }>();

  /** `claim` is asked first about each, and says whether it is harmless. The rest go to `onStray`. */
  constructor(
    private readonly proc: string,
    private readonly claim: (address: Address) => Promise<boolean>,
    private readonly onStray: (address: Address) => void,
  ) {
    this.before = readCounters(proc);
    this.opened = this.before.opened;
  }

  async look(): Promise<void> {
    const now = readCounters(this.proc);
    const moved = now.opened !== this.opened && now.unanswered > this.before.unanswered;
    this.opened = now.opened;
    if (moved || this.local.size > 0) await this.readTable(performance.now());
  }

  /** Settles what is still in doubt. Gives the number of attempts that were over before they could be seen. */
  async lastLook(): Promise<number> {
    if (this.unseen() > 0 || this.local.size > 0) await this.readTable(Infinity);
    return this.unseen();
  }

  private unseen(): number {
    return Math.max(0, readCounters(this.proc).unanswered - this.before.unanswered - this.seen.size);
  }

  private async readTable(time: number): Promise<void> {
    const sockets = await readTcpTable(this.proc);
    for (const { id, state, remote } of sockets) {
      if (state !== 'connecting' || this.seen.has(id)) continue;
      this.seen.add(id);
      const name = formatAddress(remote);
      if (this.local.has(name) || (await this.claim(remote))) continue;
      if (isThisMachine(remote.host)) this.local.set(name, { address: remote, due: time + ownListenerGraceMs });
      else this.onStray(remote);
    }
    for (const [name, { address, due }] of this.local) {
      const isOwn = sockets.some(({ state, localPort }) => state === 'listening' && localPort === address.port);
      if (isOwn || time >= due) this.local.delete(name);
      if (!isOwn && time >= due) this.onStray(address);
    }
  }
}

interface Counters {
  opened: number;
  unanswered: number;
}

/** Both ends of every connection are in the namespace, so each active open that succeeds has its passive one. */
function readCounters(proc: string): Counters {
  const [names = [], values = []] = readFileSync(`${proc}/net/snmp`, 'latin1')
    .split('\n')
    .filter((line) => line.startsWith('Tcp:'))
    .map((line) => line.split(' '));
  const count = (name: string): number => Number(values[names.indexOf(name)]);
  return { opened: count('ActiveOpens'), unanswered: count('ActiveOpens') - count('PassiveOpens') };
}
