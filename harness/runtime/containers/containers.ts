// Runs services in containers, on their official images.
import { randomUUID } from 'node:crypto';
import { settleAll, type Cleanup } from '../cleanup.ts';
import { lacksDisk } from '../disk.ts';
import { Groups, type SetUp } from '../groups.ts';
import { reservePortTable } from '../place.ts';
import type { Runtime, RuntimeOptions } from '../runtime.ts';
import type { Service } from '../service.ts';
import { Box } from './box.ts';
import { Engine, HOST_FROM_VM } from './engine.ts';
import { HOLDER, imageOf, placeInContainer, publishedPorts } from './layout.ts';
import { setUp, setUpBesideHarness } from './set-up.ts';

export async function containersRuntime({ onProgress }: RuntimeOptions): Promise<Runtime> {
  const engine = await Engine.connect(onProgress);
  const groups = new Groups((services, shared) => prepare(engine, services, shared));
  let noDisk: Promise<string | undefined> | undefined;
  return {
    kind: 'containers',
    start: (services) => groups.start(services),
    harnessHost: async () => ((await engine.sharesOurNetwork()) ? '127.0.0.1' : HOST_FROM_VM),
    async lacks(ability) {
      if (ability === 'memory-limit') {
        const { MemoryLimit } = (await engine.docker.info()) as { MemoryLimit: boolean };
        return MemoryLimit ? undefined : 'this Docker engine cannot limit memory';
      }
      if (!(await engine.sharesOurNetwork()))
        return 'power loss needs a Docker engine that runs as root on this machine';
      return (noDisk ??= lacksDisk());
    },
    dispose: () => groups.dispose().finally(() => engine.dispose()),
  };
}

async function prepare(engine: Engine, services: Service[], shared: Cleanup): Promise<SetUp> {
  await settleAll([HOLDER, ...services].map(({ program }) => engine.ensureImage(imageOf(program))));
  const sharesOurNetwork = await engine.sharesOurNetwork();
  const held = services.filter(({ reachesHarness }) => !(reachesHarness && sharesOurNetwork));
  const ports = await reservePortTable(held, shared);
  const holder = new Box(engine, imageOf(HOLDER.program), 'ports', shared)
    .running(HOLDER.command)
    .withNetworkMode((await engine.network()).name)
    .publishing(publishedPorts(held, ports));
  if (held.length > 0) await holder.launch(() => {});
  const secret = randomUUID();
  return (service, own) => {
    const place = placeInContainer(service, ports, secret);
    return held.includes(service)
      ? setUp(engine, service, place, `container:${holder.id}`, own)
      : setUpBesideHarness(engine, service, place, own);
  };
}
