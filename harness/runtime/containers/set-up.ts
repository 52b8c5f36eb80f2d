// One service's containers: its volume, its files, its formatting and its server.
import type { Cleanup } from '../cleanup.ts';
import { makeDisk } from '../disk.ts';
import { failureOf, LastLines } from '../output.ts';
import { reservePortTable } from '../place.ts';
import type { Command, Place, Service } from '../service.ts';
import type { Host } from '../supervised.ts';
import { Box } from './box.ts';
import type { Engine } from './engine.ts';
import { execIn } from './launch.ts';
import { imageOf } from './layout.ts';

/**
 * In this machine's own network, as nothing else reaches its loopback. A published port has the same number there as in
 * its group, so the addresses of the other services stay right.
 */
export async function setUpBesideHarness(
  engine: Engine,
  service: Service,
  inGroup: Place,
  own: Cleanup,
): Promise<Host> {
  const ports = await reservePortTable([service], own);
  const place: Place = { ...inGroup, bindHost: '127.0.0.1', port: (name) => ports(service.name, name) };
  return setUp(engine, service, place, 'host', own);
}

export async function setUp(
  engine: Engine,
  service: Service,
  place: Place,
  network: string,
  own: Cleanup,
): Promise<Host> {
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
      .withNetworkMode(network)
      // An engine that remaps its users allows the machine's network only with the machine's users.
      .withHostConfig(network === 'host' ? { UsernsMode: 'host' } : {})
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
