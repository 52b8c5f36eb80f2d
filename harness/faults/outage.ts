import type { RunningService, StopMode } from '../runtime/runtime.ts';

/** Takes a server down or freezes it. Where faults overlap, it is back when the last of them is healed. */
export class Outage {
  private static readonly all = new WeakMap<RunningService, Outage>();
  /** If it ends by itself now, that is a fault's doing and no trouble. */
  endangered = false;
  private stops = 0;
  private freezes = 0;
  private state: 'up' | 'frozen' | 'down' = 'up';
  private changing: Promise<void> = Promise.resolve();

  private constructor(private readonly server: RunningService) {}

  static of(server: RunningService): Outage {
    const outage = Outage.all.get(server) ?? new Outage(server);
    Outage.all.set(server, outage);
    return outage;
  }

  get over(): boolean {
    return this.state === 'up' && this.stops + this.freezes === 0;
  }

  async stop(mode: StopMode): Promise<() => Promise<void>> {
    this.stops++;
    await this.apply(mode);
    return () => (this.stops--, this.apply(mode));
  }

  async freeze(): Promise<() => Promise<void>> {
    this.freezes++;
    await this.apply('kill');
    return () => (this.freezes--, this.apply('kill'));
  }

  /** Does what may make the server die, and then starts it again if it has. */
  async endanger(act: () => Promise<void>): Promise<void> {
    this.endangered = true;
    try {
      await act();
      if (this.server.died) await this.server.start();
    } finally {
      this.endangered = false;
    }
  }

  private apply(mode: StopMode): Promise<void> {
    this.changing = this.changing.then(async () => {
      const wanted = this.stops ? 'down' : this.freezes ? 'frozen' : 'up';
      if (wanted === this.state) return;
      if (this.state === 'frozen') await this.server.resume();
      if (this.state === 'down') await this.server.start();
      if (wanted === 'frozen') await this.server.pause();
      if (wanted === 'down') await this.server.stop(mode);
      this.state = wanted;
    });
    return this.changing;
  }
}
