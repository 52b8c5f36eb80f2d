import { Toxiproxy, type Proxy, type ICreateToxicBody } from 'toxiproxy-node-client';
import type { RunningService } from '../runtime/runtime.ts';
import type { Address } from '../runtime/service.ts';
import { withDeadline } from '../waiting.ts';
import type { Direction } from './protocol.ts';

// Removing a toxic under load can hang Toxiproxy's API, and its client waits for ever.
const ask = <T>(request: Promise<T>): Promise<T> => withDeadline(request, 15_000, 'Toxiproxy did not answer');

export type ToxicType = ICreateToxicBody<unknown>['type'];

export const pingToxiproxy = (api: Address): Promise<unknown> => clientAt(api).getVersion();

/** One proxy of a Toxiproxy: the stretch between a tap and a server, on which the network faults are made. */
export class Route {
  private cuts = 0;
  private toxics = 0;

  private constructor(
    private readonly proxy: Proxy,
    readonly address: Address,
  ) {}

  static async open(toxiproxy: RunningService, index: number, upstream: Address): Promise<Route> {
    const name = `route${index}`;
    const proxy = await ask(
      clientAt(toxiproxy.address('api')).createProxy({
        name,
        listen: `${toxiproxy.place.bindHost}:${toxiproxy.place.port(name)}`,
        upstream: `${upstream.host}:${upstream.port}`,
      }),
    );
    return new Route(proxy, toxiproxy.address(name));
  }

  /** Closes its connections and refuses new ones, until every overlapping cut is undone. */
  async cut(): Promise<() => Promise<void>> {
    const enable = async (enabled: boolean): Promise<void> => {
      await ask(this.proxy.update({ enabled, listen: this.proxy.listen, upstream: this.proxy.upstream }));
    };
    this.cuts++;
    await enable(false);
    return async () => {
      if (--this.cuts === 0) await enable(true);
    };
  }

  /** Toxicity stays 1: anything else is drawn unseeded for each connection, and would not repeat. */
  async addToxic(
    type: ToxicType,
    direction: Direction,
    attributes: Record<string, number>,
  ): Promise<() => Promise<void>> {
    const stream = direction === 'up' ? 'upstream' : 'downstream';
    const toxic = await ask(
      this.proxy.addToxic({ name: `toxic${this.toxics++}`, type, stream, toxicity: 1, attributes }),
    );
    return () => ask(toxic.remove());
  }

  async close(): Promise<void> {
    await ask(this.proxy.remove());
  }
}

/** Removes the routes that a run which was killed has left in a standing Toxiproxy. Other proxies are not ours. */
export async function removeRoutes(toxiproxy: RunningService): Promise<void> {
  const proxies = Object.values(await ask(clientAt(toxiproxy.address('api')).getAll()));
  const routes = proxies.filter(({ name }) => toxiproxy.service.ports.includes(name));
  await Promise.all(routes.map((route) => ask(route.remove())));
}

const clientAt = ({ host, port }: Address): Toxiproxy => new Toxiproxy(`http://${host}:${port}`);
