// Gives each client of a trial its network, its taps, and the placeholders that lead to them.
import type { CommonSettings } from '../brokers/broker.ts';
import type { Link } from '../faults/stage.ts';
import { hostNetwork } from '../runtime/sandbox/host.ts';
import type { Address } from '../runtime/service.ts';
import { urlValues, type Values } from '../scenario/placeholders.ts';
import { DEPENDENCIES, dependenciesOf } from '../scenario/uses.ts';
import { Seat, type Door } from './clients/seat.ts';
import type { Rig } from './rig.ts';

const loopback = (port: number): Address => ({ host: '127.0.0.1', port });

/** `place` counts the trial's clients, from 0. */
export const brokerTaps = ({ brokerSite, brokerSlots }: Rig, place: number): Address[] =>
  brokerSite.site.taps[brokerSlots[place]!]!.map(loopback);

function brokerDoors(rig: Rig, place: number, link: Link): Door[] {
  const { site, broker } = rig.brokerSite;
  const slot = rig.brokerSlots[place]!;
  return site.servers.map((node, lane) => ({
    link,
    port: site.taps[slot]![lane]!,
    route: () => site.route(slot, lane, site.upstream(node, broker.portFor(slot))),
    converse: ({ name }) => rig.session.converse(name),
  }));
}

function dependencyDoors({ scenario, dependencySite: { site }, dependencySlots, landing }: Rig, place: number): Door[] {
  const slot = dependencySlots[place]!;
  return dependenciesOf(scenario).map((link) => ({
    link,
    port: site.taps[slot]![DEPENDENCIES.indexOf(link)]!,
    route: () => site.route(slot, DEPENDENCIES.indexOf(link), landing.upstreamOf(link)),
    converse: () => landing[link]!.converse(),
  }));
}

function placeholders(rig: Rig, place: number): Values {
  const { broker } = rig.brokerSite;
  const settings = rig.scenario.broker as CommonSettings;
  const ports = rig.dependencySite.site.taps[rig.dependencySlots[place]!]!;
  const more = Object.entries(broker.placeholders?.(settings) ?? {}).map(([name, value]) => ({
    [`broker.${name}`]: value,
  }));
  return Object.assign(
    {
      ...rig.names,
      'broker.kind': settings.kind,
      'consumer.index': String(place + 1),
      'consumer.port': String(ports.at(-1)),
    },
    urlValues('broker', broker.url(settings, brokerTaps(rig, place))),
    ...more,
    ...rig.landing.dependencies.map(([name, dependency]) =>
      urlValues(name, dependency.url(loopback(ports[DEPENDENCIES.indexOf(name)]!))),
    ),
  ) as Values;
}

async function seat(
  rig: Rig,
  place: number,
  network: Seat['network'],
  doors: Door[],
  giveBack?: () => void,
): Promise<Seat> {
  const made = new Seat(network, () => placeholders(rig, place), rig);
  rig.defer(() => made.close());
  if (giveBack) rig.sandboxReturns.push(() => (made.vacate(), giveBack()));
  await made.open(doors);
  return made;
}

export const seatHarnessProducer = (rig: Rig, place: number): Promise<Seat> =>
  seat(rig, place, hostNetwork, brokerDoors(rig, place, 'producer'));

/** For a command of the user's, which gets a sandbox. */
export async function seatCommand(rig: Rig, place: number, link: 'broker' | 'producer'): Promise<Seat> {
  const doors = [...brokerDoors(rig, place, link), ...dependencyDoors(rig, place)];
  const { image } = rig.scenario.consumer;
  if (image && link === 'broker') {
    const relay = await (await rig.lab.imageNetworks()).borrow(image);
    rig.defer(() => relay.giveBack());
    return seat(rig, place, relay.network, doors);
  }
  const borrowed = await rig.lab.sandbox();
  const made = await seat(rig, place, borrowed.sandbox, doors, () => borrowed.giveBack());
  const lastLook = await borrowed.sandbox.guard({
    allow: rig.scenario.consumer.allow,
    pids: () => made.client?.pids() ?? [],
    onStray: (destination) => rig.strayed(destination),
  });
  rig.guards.push(lastLook);
  return made;
}
