import type { Replica } from '../../faults/stage.ts';
import { pause, until } from '../../waiting.ts';
import { SUCCESS, type ClientProcess } from './process.ts';

const BACKOFF_MS = { first: 50, most: 1000 };

/** Starts a user's command again whenever it ends. One that stays alive and does nothing is left alone. */
export class Supervisor implements Replica {
  process: ClientProcess | undefined;
  private readonly retired = new AbortController();
  private keptDown = 0;
  private running: Promise<void> | undefined;

  constructor(
    private readonly launch: (replica: Supervisor, start: number) => ClientProcess,
    /** A producer that exits with 0 has done its job. */
    private readonly mayFinish = false,
  ) {}

  get active(): boolean {
    return this.running !== undefined && !this.retired.signal.aborted;
  }

  /** The first process has been started when this returns. */
  start(): ClientProcess {
    const first = (this.process = this.launch(this, 1));
    this.running = this.supervise(first);
    return first;
  }

  async worker(): Promise<ClientProcess> {
    await until(() => this.process?.alive === true, 120_000, this.retired.signal);
    if (!this.process?.alive) throw new Error('that replica is not running');
    return this.process;
  }

  keepDown(): () => void {
    this.keptDown++;
    return () => void this.keptDown--;
  }

  retire(): void {
    this.retired.abort();
  }

  async stop(): Promise<void> {
    this.retire();
    await this.process?.kill('tree', 'end');
    await this.running;
  }

  private async supervise(first: ClientProcess): Promise<void> {
    const { signal } = this.retired;
    let backoffMs = 0;
    for (let [process, start] = [first, 2]; ; process = this.process = this.launch(this, start++)) {
      const status = await process.exited;
      await process.leave();
      if (this.mayFinish && status === SUCCESS && !process.endedBy) this.retire();
      // One that cannot even subscribe, as while the broker is down, must not take all of the machine.
      const worked = process.hasSubscribed || process.endedBy;
      backoffMs = worked ? 0 : Math.min(Math.max(2 * backoffMs, BACKOFF_MS.first), BACKOFF_MS.most);
      await pause(backoffMs, signal);
      await until(() => this.keptDown === 0, Infinity, signal);
      if (signal.aborted) return;
    }
  }
}
