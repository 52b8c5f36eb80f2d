// The labels by which a run finds the containers of the standing lab in compose/.
import { createHash } from 'node:crypto';
import { portTable, type PortTable } from '../place.ts';
import type { Place, Service } from '../service.ts';
import { placeInContainer } from './layout.ts';

export const LAB_LABELS = {
  /** On every container: the name of its group. */
  group: 'ackproof.lab.group',
  /** On the holder: the first of the group's ports. Nothing in the lab has it: the run that is attached listens on it. */
  firstPort: 'ackproof.lab.first-port',
  /** On a service. */
  fingerprint: 'ackproof.lab.fingerprint',
};

/** The lab is for one's own machine, and its passwords stand in the compose file. */
const SECRET = 'ackproof-lab';

/** From the last service to the first, so that the servers' ports come before the many of their Toxiproxy. */
export function labPorts(services: Service[], firstPort: number): PortTable {
  const numbers = services.flatMap(({ ports }) => ports).map((_, index) => firstPort + 1 + index);
  return portTable(services.toReversed(), numbers);
}

export function placeInLab(service: Service, ports: PortTable): Place {
  return placeInContainer(service, ports, SECRET);
}

/** The same only for a service that would be started in just the same way. */
export function fingerprintOf(service: Service, place: Place): string {
  const { program, losesPower, memoryLimit } = service;
  const how = JSON.stringify([program.image, service.plan(place), Boolean(losesPower), memoryLimit]);
  return createHash('sha256').update(how).digest('hex').slice(0, 16);
}
