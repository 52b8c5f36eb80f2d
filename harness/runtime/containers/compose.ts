// A group of services in the terms of a compose file, laid out as the containers runtime would.
import { takesConnections } from '../place.ts';
import type { Place, Plan, Program, Service } from '../service.ts';
import { HOLDER, imageVariable, publishedPorts } from './layout.ts';
import { fingerprintOf, LAB_LABELS, labPorts, placeInLab } from './recognise.ts';

export interface LabGroup {
  name: string;
  /** Without one, it is always up. */
  profile?: string;
  firstPort: number;
  services: Service[];
}

type Section = Record<string, object | null>;
export type Sections = Record<'services' | 'volumes' | 'configs', Section>;

export function addToCompose(file: Sections, group: LabGroup): void {
  const { name, profile, firstPort, services } = group;
  const ports = labPorts(services, firstPort);
  const holder = `${name}-ports`;
  const profiles = profile === undefined ? undefined : [profile];
  file.services[holder] = {
    profiles,
    image: image(HOLDER.program),
    entrypoint: HOLDER.command,
    ports: ranges(publishedPorts(services, ports)).map((range) => `127.0.0.1:${range}:${range}`),
    labels: { [LAB_LABELS.group]: name, [LAB_LABELS.firstPort]: String(firstPort) },
  };
  for (const service of services) {
    const key = service.name.startsWith(name) ? service.name : `${name}-${service.name}`;
    const place = placeInLab(service, ports);
    file.services[key] = {
      profiles,
      image: image(service.program),
      network_mode: `service:${holder}`,
      ...serverOf(key, service, place, file),
      labels: { [LAB_LABELS.group]: name, [LAB_LABELS.fingerprint]: fingerprintOf(service, place) },
    };
  }
}

/** A line for each server, with the ports that one connects to by hand. */
export function addressesOf({ name, services, firstPort }: LabGroup): string {
  const ports = labPorts(services, firstPort);
  const named = services.toReversed().flatMap((service) => {
    const own = service.published.filter((port) => !/\d$/.test(port));
    return own.map((port) => `${service.program.name} ${port} ${ports(service.name, port)}`);
  });
  return `${name}: ${named.join(', ')}`;
}

function serverOf(key: string, service: Service, place: Place, file: Sections): object {
  const plan = service.plan(place);
  const configs = Object.entries(plan.files ?? {}).map(([name, content]) => {
    file.configs[`${key}-${name}`] = { content: literal(content) };
    return { source: `${key}-${name}`, target: `${place.configDir}/${name}` };
  });
  file.volumes[key] = null;
  const check = service.healthCheck?.(place) ?? takesConnections(place.port(service.published[0]!));
  return {
    user: service.program.imageUser,
    entrypoint: entrypoint(plan).map(literal),
    working_dir: place.dataDir,
    environment: plan.env && Object.fromEntries(Object.entries(plan.env).map(([name, text]) => [name, literal(text)])),
    configs: configs.length > 0 ? configs : undefined,
    volumes: [`${key}:${place.dataDir}`],
    stop_signal: service.stopSignal,
    healthcheck: { test: ['CMD', ...check.map(literal)], interval: '1s', timeout: '10s', start_period: '3m' },
  };
}

/** The data outlives the container, so it is formatted only the first time. */
function entrypoint({ format, command }: Plan): string[] {
  if (!format) return command;
  const words = format.map((word) => `'${word.replaceAll("'", `'\\''`)}'`).join(' ');
  return ['sh', '-ec', `if [ ! -e .formatted ]; then ${words}; : >.formatted; fi; exec "$@"`, 'sh', ...command];
}

function image(program: Program): string {
  return `\${${imageVariable(program)}:-${program.image}}`;
}

/** Compose would take a dollar sign for the start of a variable. */
function literal(text: string): string {
  return text.replaceAll('$', '$$$$');
}

function ranges(ports: number[]): string[] {
  const sorted = ports.toSorted((a, b) => a - b);
  const ends = sorted.filter((port) => !sorted.includes(port + 1));
  return sorted
    .filter((port) => !sorted.includes(port - 1))
    .map((first, index) => (first === ends[index] ? `${first}` : `${first}-${ends[index]}`));
}
