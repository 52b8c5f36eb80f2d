// Starting services side by side and taking them down again, for any runtime.
import { Cleanup, settleAll } from './cleanup.ts';
import type { ServiceGroup } from './runtime.ts';
import type { Service } from './service.ts';
import { Supervised, type Host } from './supervised.ts';

/** Sets up what a group shares, and gives the function that sets up one of its services. */
export type Prepare = (services: Service[], shared: Cleanup) => Promise<SetUp>;
export type SetUp = (service: Service, own: Cleanup) => Promise<Host>;

export class Groups {
  private readonly open = new Set<Cleanup>();

  constructor(private readonly prepare: Prepare) {}

  async start(services: Service[]): Promise<ServiceGroup> {
    const shared = new Cleanup();
    this.open.add(shared);
    const dispose = (): Promise<void> => shared.run().finally(() => this.open.delete(shared));
    try {
      const setUp = await this.prepare(services, shared);
      if (shared.begun) throw new Error('The runtime has been disposed of');
      return { services: await startAll(services, setUp, shared), dispose };
    } catch (error) {
      await dispose().catch(() => {});
      throw error;
    }
  }

  async dispose(): Promise<void> {
    await settleAll([...this.open].map((shared) => shared.run()));
  }
}

function startAll(services: Service[], setUp: SetUp, shared: Cleanup): Promise<Supervised[]> {
  const members = services.map((service) => {
    const own = new Cleanup();
    const ready = setUp(service, own).then((host) => new Supervised(service, host));
    const dispose = async (): Promise<void> => {
      await (await ready.catch(() => undefined))?.retire();
      await own.run();
    };
    return { ready, dispose };
  });
  shared.defer(() => settleAll(members.map(({ dispose }) => dispose())));
  // The first failure ends the wait, since the others may be waiting for that one, as the nodes of a cluster do.
  return Promise.all(members.map(({ ready }) => ready.then((running) => running.start().then(() => running))));
}
