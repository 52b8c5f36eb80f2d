// What has to be noticed whatever a trial is in the middle of: an interrupt, a server's death or hang, and idleness.
import { Outage } from '../faults/outage.ts';
import type { Rig } from './rig.ts';

const LOOK_EVERY_MS = 50;
const IDLE_MS = 700;
const SUSPICIOUS_MS = 2000;

export class Watchdog {
  private readonly timer = setInterval(() => this.look(), LOOK_EVERY_MS);
  private checkedAt = 0;

  constructor(
    private readonly rig: Rig,
    private readonly signal: AbortSignal,
    private readonly handBackJob: () => void,
  ) {
    signal.addEventListener('abort', this.interrupt);
  }

  async checkForHang(): Promise<void> {
    this.checkedAt = this.rig.recorder.now();
    await Promise.all(this.rig.sites.map((site) => site.checkForHang()));
    this.checkForDeath();
  }

  stop(): void {
    this.checkForDeath();
    clearInterval(this.timer);
    this.signal.removeEventListener('abort', this.interrupt);
  }

  private readonly interrupt = (): void => this.rig.breakOff(String(this.signal.reason), 'interrupt');

  private look(): void {
    const { recorder, lab } = this.rig;
    this.checkForDeath();
    if (Math.min(recorder.silentMs(), recorder.now() - this.checkedAt) > SUSPICIOUS_MS) void this.checkForHang();
    // A trial that waits on a timer needs no core. With one job, trials must not overlap at all.
    if (lab.jobs > 1 && this.onlyWaits()) this.handBackJob();
  }

  private checkForDeath(): void {
    for (const { death } of this.rig.sites) if (death) this.rig.breakOff(death);
  }

  /** A consumer or a server that is starting is silent too, and far from idle. */
  private onlyWaits(): boolean {
    const { recorder, consumers, brokerSite } = this.rig;
    return (
      recorder.ledger.entries.size > 0 &&
      recorder.silentMs() > IDLE_MS &&
      consumers.processes.every(({ hasSubscribed, alive }) => hasSubscribed && alive) &&
      brokerSite.site.servers.every((server) => Outage.of(server).over)
    );
  }
}
