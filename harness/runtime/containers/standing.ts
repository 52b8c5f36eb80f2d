// Borrows services from the standing lab in compose/. They can be stopped and paused like any other, and are left running.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cleanup } from '../cleanup.ts';
import { Groups } from '../groups.ts';
import { listenIfFree } from '../ports.ts';
import type { ServiceGroup } from '../runtime.ts';
import type { Place, Service } from '../service.ts';
import type { Host, Launch } from '../supervised.ts';
import { Engine, type Container } from './engine.ts';
import { execIn, followOutput, launchOf, relaunch, type ContainerLaunch } from './launch.ts';
import { imageOf } from './layout.ts';
import { fingerprintOf, LAB_LABELS, labPorts, placeInLab } from './recognise.ts';
import { setUpBesideHarness } from './set-up.ts';

type Listed = Awaited<ReturnType<Engine['docker']['listContainers']>>[number];

const HEALTH_POLL_MS = 100;

export class StandingLab {
  private constructor(
    private readonly engine: Engine,
    private readonly containers: Listed[],
  ) {}

  /** Undefined if none of it is up. */
  static async find(): Promise<StandingLab | undefined> {
    const engine = await Engine.connect();
    const containers = await engine.docker.listContainers({ all: true, filters: { label: [LAB_LABELS.group] } });
    return containers.some(isRunningHolder) ? new StandingLab(engine, containers) : undefined;
  }

  /** Undefined if that group is not up. */
  firstPort(group: string): number | undefined {
    const holder = this.containers.filter(isRunningHolder).find(({ Labels }) => Labels[LAB_LABELS.group] === group);
    return holder && Number(holder.Labels[LAB_LABELS.firstPort]);
  }

  /** The lab's own of these services, or why they cannot be had. Disposing of the group gives them back. */
  async borrow(services: Service[], firstPort: number): Promise<ServiceGroup | string> {
    const ports = labPorts(services, firstPort);
    const containers = new Map<Service, Container>();
    for (const service of services) {
      const fingerprint = fingerprintOf(service, placeInLab(service, ports));
      const found = this.containers.find(({ Labels }) => Labels[LAB_LABELS.fingerprint] === fingerprint);
      if (!found) return 'is not set up as this scenario needs it';
      containers.set(service, this.engine.docker.getContainer(found.Id));
    }
    const lock = await listenIfFree(firstPort);
    if (!lock) return 'is in use';
    return new Groups((_, shared) => {
      shared.defer(() => new Promise((closed) => lock.close(closed)));
      return Promise.resolve(async (service, own) => {
        const place = placeInLab(service, ports);
        const standIn = service.reachesHarness && (await standInFor(service, place, own));
        if (standIn) return standIn;
        const container = containers.get(service)!;
        // Also before, since a run that was killed may have left it down.
        await revive(container);
        own.defer(() => revive(container));
        return this.hostOf(container, place);
      });
    }).start(services);
  }

  private hostOf(container: Container, place: Place): Host {
    let joined = false;
    return {
      place,
      exec: (command) => execIn(this.engine, container.id, command),
      async launch(onOutput) {
        if (joined) return borrowed(await relaunch(container, onOutput));
        joined = true;
        const launch = launchOf(container, await followOutput(container, onOutput));
        return { ...borrowed(launch), ready: untilHealthy(container) };
      },
    };
  }
}

/** The lab's containers reach this machine's loopback only from a VM. Elsewhere the run starts one that does. */
async function standInFor(service: Service, place: Place, own: Cleanup): Promise<Host | undefined> {
  const engine = await Engine.connect();
  own.defer(() => engine.dispose());
  if (!(await engine.sharesOurNetwork())) return undefined;
  await engine.ensureImage(imageOf(service.program));
  return setUpBesideHarness(engine, service, place, own);
}

function isRunningHolder({ Labels, State }: Listed): boolean {
  return LAB_LABELS.firstPort in Labels && State === 'running';
}

function borrowed(launch: ContainerLaunch): Launch {
  return { ...launch, dispose: () => Promise.resolve(launch.letGo()) };
}

async function revive(container: Container): Promise<void> {
  const { State } = await container.inspect();
  if (State.Paused) await container.unpause();
  else if (!State.Running) await container.start();
}

async function untilHealthy(container: Container): Promise<void> {
  for (;;) {
    const { State, Name } = await container.inspect();
    if (!State.Running) throw new Error(`The lab's container ${Name} has stopped`);
    if (State.Health?.Status === 'healthy') return;
    await sleep(HEALTH_POLL_MS, undefined, { ref: false });
  }
}
