// Starting services side by side and taking them down again, for any runtime.
import type { ServiceGroup } from './runtime.ts';
import type { Service } from './service.ts';
import { Supervised, type Host } from './supervised.ts';

/** What has to be undone, last first. */
export class Cleanup {
  private readonly steps: (() => unknown)[] = [];
  private done: Promise<void> | undefined;

  get begun(): boolean {
    return this.done !== undefined;
  }

  defer(step: () => unknown): void {
    this.steps.push(step);
  }

  /** Takes every step even if one fails, and then throws the first failure. Also takes those added since the last run. */
  run(): Promise<void> {
    const takeSteps = async (): Promise<void> => {
      const failures: unknown[] = [];
      for (let step; (step = this.steps.pop());) await (async () => await step())().catch((e) => failures.push(e));
      if (failures.length > 0) throw failures[0];
    };
    return (this.done = (this.done ?? Promise.resolve()).then(takeSteps, takeSteps));
  }
}

/** Sets up what a group shares, and gives the function that sets up one of its services. */
export type Prepare = (
  services: Service[],
  shared: Cleanup,
) => Promise<(service: Service, own: Cleanup) => Promise<Host>>;

export class Groups {
  private readonly open = new Set<Cleanup>();

  constructor(private readonly prepare: Prepare) {}

  async start(services: Service[]): Promise<ServiceGroup> {
    const shared = new Cleanup();
    this.open.add(shared);
    const dispose = (): Promise<void> => shared.run().finally(() => this.open.delete(shared));
    try {
      const hostOf = await this.prepare(services, shared);
      const members = services.map((service) => ({ service, own: new Cleanup() }));
      const takeDown = (): Promise<unknown> => settleAll(members.map(({ own }) => own.run()));
      shared.defer(takeDown);
      let firstFailure: Error | undefined;
      const starts = members.map(async ({ service, own }) => {
        try {
          const host = await hostOf(service, own);
          const launch: Host['launch'] = async (onOutput) => {
            if (own.begun || shared.begun) throw new Error(`${service.name} has been disposed of`);
            return await host.launch(onOutput);
          };
          const running = new Supervised(service, { ...host, launch });
          await running.start();
          return running;
        } catch (error) {
          firstFailure ??= error as Error;
          // The others may be waiting for this one, as the nodes of a cluster do.
          await takeDown();
          throw firstFailure;
        }
      });
      return { services: await settleAll(starts), dispose };
    } catch (error) {
      await dispose().catch(() => {});
      throw error;
    }
  }

  async dispose(): Promise<void> {
    await settleAll([...this.open].map((cleanup) => cleanup.run()));
    this.open.clear();
  }
}

/** As `Promise.all`, but nothing is still going on when it throws. */
export async function settleAll<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
