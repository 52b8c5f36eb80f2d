// Runs services in containers, on their official images.
import { randomUUID } from 'node:crypto';
import { settleAll, type Cleanup } from '../cleanup.ts';
import { lacksDisk, makeDisk } from '../disk.ts';
import { Groups, type SetUp } from '../groups.ts';
import { failureOf, LastLines } from '../output.ts';
import { reservePortTable } from '../place.ts';
import type { Runtime, RuntimeOptions } from '../runtime.ts';
import type { Command, Place, Service } from '../service.ts';
import type { Host } from '../supervised.ts';
import { Box, execIn } from './box.ts';
import { Engine, hostAccessFrom } from './engine.ts';
import { HOLDER, imageOf, placeInContainer, publishedPorts } from './layout.ts';

export async function containersRuntime({ onProgress }: RuntimeOptions): Promise<Runtime> {
  const engine = await Engine.connect(onProgress);
  const groups = new Groups((services, shared) => prepare(engine, services, shared));
  let noDisk: Promise<string | undefined> | undefined;
  return {
    kind: 'containers',
    start: (services) => groups.start(services),
    hostAccess: () => engine.network().then(hostAccessFrom),
    async lacks(ability) {
      if (ability === 'memory-limit') {
        const { MemoryLimit } = (await engine.docker.info()) as { MemoryLimit: boolean };
        return MemoryLimit ? undefined : 'this Docker engine cannot limit memory';
      }
      if (!(await engine.network()).gateway)
        return 'power loss needs a Docker engine that runs as root on this machine';
      return (noDisk ??= lacksDisk());
    },
    dispose: () => groups.dispose().finally(() => engine.dispose()),
  };
}

async function prepare(engine: Engine, services: Service[], shared: Cleanup): Promise<SetUp> {
  await settleAll([HOLDER, ...services].map(({ program }) => engine.ensureImage(imageOf(program))));
  const ports = await reservePortTable(services, shared);
  const holder = new Box(engine, imageOf(HOLDER.program), 'ports', shared)
    .running(HOLDER.command)
    .withNetworkMode((await engine.network()).name)
    .publishing(publishedPorts(services, ports));
  await holder.launch(() => {});
  const secret = randomUUID();
  return (service, own) => setUp(engine, service, placeInContainer(service, ports, secret), holder.id, own);
}

async function setUp(engine: Engine, service: Service, place: Place, holder: string, own: Cleanup): Promise<Host> {
  const { program, name, memoryLimit } = service;
  const plan = service.plan(place);
  const disk = service.losesPower ? await makeDisk(own) : undefined;
  const data = disk?.path ?? (await makeVolume(engine, name, own));
  const files = Object.entries(plan.files ?? {});
  const boxFor = (purpose: string, command: Command): Box =>
    new Box(engine, imageOf(program), purpose, own)
      .running(command)
      .withUser(program.imageUser ?? '')
      .withWorkingDir(place.dataDir)
      .withEnvironment(plan.env ?? {})
      .withNetworkMode(`container:${holder}`)
      .withBindMounts([{ source: data, target: place.dataDir }])
      .withCopyContentToContainer(files.map(([file, content]) => ({ content, target: `${place.configDir}/${file}` })));

  if (plan.format) {
    const output = new LastLines(30);
    const { ended } = await boxFor(`${name}-format`, plan.format).launch((line) => output.add(line));
    if ((await ended) !== 'code 0') throw failureOf(plan.format, await ended, output.text());
  }
  const server = boxFor(name, plan.command).withHostConfig({ Memory: memoryLimit, MemorySwap: memoryLimit });
  return {
    place,
    disk,
    launch: (onOutput) => server.launch(onOutput),
    exec: (command) => execIn(engine, server.id, command),
  };
}

/** A new volume takes its owner from the folder of the image that it is mounted on. */
async function makeVolume(engine: Engine, purpose: string, cleanup: Cleanup): Promise<string> {
  const name = engine.uniqueName(purpose);
  await engine.docker.createVolume({ Name: name, Labels: engine.labels });
  cleanup.defer(() => engine.docker.getVolume(name).remove());
  return name;
}
