// Faults on one link. Toxiproxy makes them all, but for half-open: a proxy cannot spare its new connections.
import * as z from 'zod';
import { duration } from '../values.ts';
import type { Passage } from '../wire/connection.ts';
import type { Direction } from '../wire/protocol.ts';
import type { Route, ToxicType } from '../wire/toxiproxy.ts';
import { consumerNumber, defineFault, lasting, type Struck } from './fault.ts';
import { LINKS, type Held, type Link, type Stage } from './stage.ts';

const onLink = {
  link: z.enum(LINKS).optional().describe("Default: producer at the producer's steps, else broker"),
  consumer: consumerNumber.describe("Only this replica's link. Default: every replica's"),
};
const forAWhile = { ...onLink, for: lasting('1s', 'How long it lasts') };
const oneWay = {
  ...forAWhile,
  direction: z.enum(['up', 'down', 'both']).default('both').describe('up is from the client to the server'),
};

type OnLink = z.output<z.ZodObject<typeof onLink>>;
type Undo = () => Promise<void>;

/** The link that is meant. A held frame on it shares the link's fate. */
function aimAt(stage: Stage, settings: OnLink, held: Held | undefined, fate: Passage): Link {
  const link = settings.link ?? (held?.link === 'producer' ? 'producer' : 'broker');
  const spared = settings.consumer !== undefined && stage.replica(settings.consumer) !== held?.replica;
  if (held?.link === link && !spared) held.passage = fate;
  return link;
}

const directionsOf = ({ direction = 'both' }: { direction?: Direction | 'both' }): Direction[] =>
  direction === 'both' ? ['up', 'down'] : [direction];

const isConnected = (stage: Stage, link: Link, { consumer }: OnLink): boolean =>
  stage.connections(link, consumer).length > 0;

async function strikeRoutes(
  stage: Stage,
  link: Link,
  settings: OnLink & { direction?: Direction | 'both' },
  hit: (route: Route) => Promise<Undo>[],
  closesConnections: boolean,
): Promise<Struck> {
  const routes = stage.routes(link, settings.consumer);
  if (!routes.length) throw new Error(`the scenario has no ${link} link`);
  const traffic = (): string =>
    directionsOf(settings)
      .map((way) => stage.traffic(link, way, settings.consumer))
      .join();
  const before = traffic();
  const undos = await Promise.all(routes.flatMap(hit));
  return {
    target: link,
    heal: async () => void (await Promise.all(undos.map((undo) => undo()))),
    missed: () =>
      closesConnections || traffic() !== before
        ? undefined
        : `it met no data on the ${link} link while it lasted, so it had no effect`,
  };
}

function toxic(
  stage: Stage,
  settings: z.output<z.ZodObject<typeof oneWay>>,
  held: Held | undefined,
  [type, attributes]: [ToxicType, Record<string, number>],
): Promise<Struck> {
  const directions = directionsOf(settings);
  // A frame that is held going up has Toxiproxy still ahead of it. One going down has passed it already.
  const caught = held?.direction === 'down' && directions.includes('down');
  const fate = caught && type === 'timeout' ? 'drop' : caught && type === 'reset_peer' ? 'close' : 'pass';
  const link = aimAt(stage, settings, held, fate);
  const add = (route: Route): Promise<Undo>[] => directions.map((way) => route.addToxic(type, way, attributes));
  const closes =
    (type === 'timeout' && isConnected(stage, link, settings)) || (fate === 'close' && held?.passage === fate);
  return strikeRoutes(stage, link, settings, add, closes);
}

export const cut = defineFault('cut', "Close the link's connections, and refuse new ones", forAWhile, {
  strike(stage, settings, held) {
    const link = aimAt(stage, settings, held, 'close');
    return strikeRoutes(stage, link, settings, (route) => [route.cut()], isConnected(stage, link, settings));
  },
});

export const halfOpen = defineFault('half-open', "The link's connections go silent for good. New ones work", onLink, {
  strike(stage, settings, held) {
    const link = aimAt(stage, settings, held, 'drop');
    const connections = stage.connections(link, settings.consumer);
    if (!connections.length) throw new Error(`no connection was open on the ${link} link`);
    for (const connection of connections) connection.silence();
    return Promise.resolve({ target: link });
  },
});

export const blackHole = defineFault(
  'black-hole',
  'Throw all data away, and close the connections at the end',
  oneWay,
  {
    strike: (stage, settings, held) => toxic(stage, settings, held, ['timeout', { timeout: 0 }]),
  },
);

export const reset = defineFault('reset', 'Reset each connection as soon as it carries data', oneWay, {
  strike: (stage, settings, held) => toxic(stage, settings, held, ['reset_peer', { timeout: 0 }]),
});

export const latency = defineFault(
  'latency',
  'Delay all data',
  { ...oneWay, delay: duration.prefault('200ms').describe('In each direction. Default: 200ms') },
  {
    strike: (stage, settings, held) =>
      toxic(stage, settings, held, ['latency', { latency: settings.delay, jitter: 0 }]),
  },
);

export const bandwidth = defineFault(
  'bandwidth',
  'Limit the rate of data',
  { ...oneWay, rate: z.int().min(1).default(1).describe('In KB a second') },
  { strike: (stage, settings, held) => toxic(stage, settings, held, ['bandwidth', { rate: settings.rate }]) },
);

export const slice = defineFault(
  'slice',
  'Pass data on in small pieces',
  { ...oneWay, bytes: z.int().min(1).default(7).describe('The size of a piece') },
  {
    strike: (stage, settings, held) =>
      toxic(stage, settings, held, ['slicer', { average_size: settings.bytes, size_variation: 0, delay: 100 }]),
  },
);

export const truncate = defineFault(
  'truncate',
  'Close each connection in the middle of its data',
  { ...oneWay, bytes: z.int().min(0).default(10).describe('How much more it may carry') },
  { strike: (stage, settings, held) => toxic(stage, settings, held, ['limit_data', { bytes: settings.bytes }]) },
);
