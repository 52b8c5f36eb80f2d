import type { Server } from 'node:net';
import type { Link } from '../../faults/stage.ts';
import { settleAll } from '../../runtime/cleanup.ts';
import type { ImageNetwork, Network } from '../../runtime/network.ts';
import type { Values } from '../../scenario/placeholders.ts';
import { Connection } from '../../wire/connection.ts';
import type { Conversation, Direction } from '../../wire/protocol.ts';
import type { Route } from '../../wire/toxiproxy.ts';
import type { Client } from '../steps/client.ts';
import { StepWatcher, type Watching } from '../steps/watcher.ts';

export interface Door {
  link: Link;
  port: number;
  route(): Promise<Route>;
  converse(client: Client): Conversation;
}

/** One client's taps. Whoever sits here is the owner of each connection that comes in. */
export class Seat {
  client: Client | undefined;
  private readonly routes: { link: Link; route: Route }[] = [];
  private readonly servers: Server[] = [];
  private readonly connections = new Map<Connection, Link>();
  private readonly pastTraffic = { up: new Map<Link, number>(), down: new Map<Link, number>() };

  constructor(
    readonly network: Network | ImageNetwork,
    /** The placeholders of a command that runs here. */
    readonly values: () => Values,
    private readonly watching: Watching,
  ) {}

  async open(doors: Door[]): Promise<void> {
    await settleAll(doors.map((door) => this.openDoor(door)));
  }

  routesOn(link: Link): Route[] {
    return this.routes.filter((entry) => entry.link === link).map(({ route }) => route);
  }

  trafficOn(link: Link, direction: Direction): number {
    const open = [...this.connections].filter(([, its]) => its === link);
    return open.reduce((sum, [each]) => sum + each.traffic(direction), this.pastTraffic[direction].get(link) ?? 0);
  }

  /** Leaves its network free for another. */
  vacate(): void {
    for (const server of this.servers.splice(0)) server.close();
    for (const connection of this.connections.keys()) connection.destroy();
  }

  async close(): Promise<void> {
    this.vacate();
    await Promise.all(this.routes.map(({ route }) => route.close()));
  }

  private async openDoor(door: Door): Promise<void> {
    const { link } = door;
    const [route, server] = await settleAll([
      door.route().then((route) => (this.routes.push({ link, route }), route)),
      this.network.listen(door.port).then((server) => (this.servers.push(server), server)),
    ]);
    server.on('connection', (socket) => {
      const { client } = this;
      if (!client?.alive || socket.destroyed) return void socket.destroy();
      const connection = new Connection(
        socket,
        route.address,
        door.converse(client),
        new StepWatcher(client, link, this.watching),
      );
      this.connections.set(connection, link);
      client.connections.set(connection, link);
      client.usedBroker ||= link === 'broker';
      const forget = (): void => {
        for (const direction of ['up', 'down'] as const) {
          const past = this.pastTraffic[direction];
          past.set(link, (past.get(link) ?? 0) + connection.traffic(direction));
        }
        this.connections.delete(connection);
        client.connections.delete(connection);
      };
      socket.once('close', () => void connection.ended.then(forget));
    });
  }
}
