import { connect, isIP, type NetConnectOpts, type Server, type Socket } from 'node:net';
import type { Address } from '../service.ts';
import { formatAddress, isThisMachine, type AllowList } from './destination.ts';
import type { Names } from './names.ts';
import type { Namespace } from './namespace.ts';

/** The ways out of a sandbox: for each allowed destination, a listener inside whose connections the harness carries on. */
export class Exits {
  private readonly servers = new Map<string, Server>();
  private readonly sockets = new Set<Socket>();

  constructor(
    private readonly namespace: Namespace,
    private readonly names: Names,
    private readonly allowed: AllowList,
  ) {}

  /** Opens those whose port is known. */
  async openListed(): Promise<void> {
    for (const { host, port } of this.allowed.hosts) {
      if (port === undefined) continue;
      const inside = isIP(host) ? host : isThisMachine(host) ? '127.0.0.1' : this.names.addressOf(host);
      await this.open({ host: inside, port }, host);
    }
  }

  /** For a connection that is waiting: opens its exit if it is allowed one. TCP tries again after a second. */
  async openFor(inside: Address): Promise<boolean> {
    const entry = this.allowed.find({ host: this.names.nameOf(inside.host) ?? inside.host, port: inside.port });
    if (entry) await this.open(inside, entry.host);
    return entry !== undefined;
  }

  forward(client: Socket, destination: NetConnectOpts): void {
    const server = connect({ ...destination, allowHalfOpen: true });
    client.allowHalfOpen = true;
    this.pipe(client, server);
    this.pipe(server, client);
  }

  close(): void {
    for (const server of this.servers.values()) server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private async open(inside: Address, host: string): Promise<void> {
    if (this.servers.has(formatAddress(inside))) return;
    const server = await this.namespace.listen(inside.host, inside.port);
    server.on('connection', (client) => this.forward(client, { host, port: inside.port }));
    this.servers.set(formatAddress(inside), server);
  }

  private pipe(from: Socket, to: Socket): void {
    this.sockets.add(from);
    from.on('error', () => to.destroy()).on('close', () => this.sockets.delete(from));
    from.setNoDelay().pipe(to);
  }
}
