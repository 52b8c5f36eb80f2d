// The parts of a `Place` that do not depend on the runtime.
import type { Cleanup } from './cleanup.ts';
import { reservePorts } from './ports.ts';
import type { Command, Program, Service } from './service.ts';

export type PortTable = (service: string, port: string) => number;

/** Gives the numbers out in order. */
export function portTable(services: Service[], numbers: number[]): PortTable {
  const keys = services.flatMap(({ name, ports }) => ports.map((port) => `${name}/${port}`));
  const table = new Map(keys.map((key, index) => [key, numbers[index]]));
  return (service, port) => {
    const number = table.get(`${service}/${port}`);
    if (number === undefined) throw new Error(`The group has no service "${service}" with a port "${port}"`);
    return number;
  };
}

export async function reservePortTable(services: Service[], cleanup: Cleanup): Promise<PortTable> {
  const reservation = await reservePorts(services.flatMap(({ ports }) => ports).length);
  cleanup.defer(() => reservation.release());
  return portTable(services, reservation.ports);
}

export function pathOf(program: Program, name: string): Program['paths'][string] {
  const path = program.paths[name];
  if (!path) throw new Error(`${program.name} has no path named "${name}"`);
  return path;
}

/** A health check, for an image that has bash. */
export function takesConnections(port: number): Command {
  return ['bash', '-c', `: </dev/tcp/127.0.0.1/${port}`];
}
