// How a group of services is laid out in containers, here and in compose/. As in a Kubernetes pod they share one network
// namespace, which a container of its own holds. So they reach each other on loopback, just as under the native runtime:
// a server that is down refuses at once, and no address or published port changes when it starts again.
import { pathOf, type PortTable } from '../place.ts';
import type { Command, Place, Program, Service } from '../service.ts';
import { toxiproxyProgram } from '../toxiproxy-program.ts';

export function imageOf(program: Program): string {
  return process.env[imageVariable(program)] || program.image;
}

export function imageVariable(program: Program): string {
  return `ACKPROOF_IMAGE_${program.name.toUpperCase()}`;
}

/** Any program that just waits would do as the holder. This one is small, and needed anyway. */
export const HOLDER: { program: Program; command: Command } = {
  program: toxiproxyProgram,
  command: [pathOf(toxiproxyProgram, 'toxiproxy').image, '-host', '127.0.0.1'],
};

export function placeInContainer(service: Service, ports: PortTable, secret: string): Place {
  return {
    path: (name) => pathOf(service.program, name).image,
    dataDir: service.program.imageData,
    configDir: '/etc/ackproof',
    secret,
    bindHost: '0.0.0.0',
    port: (name) => ports(service.name, name),
    addressOf: (other, port) => ({ host: '127.0.0.1', port: ports(other, port) }),
  };
}

export function publishedPorts(services: Service[], ports: PortTable): number[] {
  return services.flatMap(({ name, published }) => published.map((port) => ports(name, port)));
}
