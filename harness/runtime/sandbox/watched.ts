import { lookup } from 'node:dns/promises';
import type { AddressInfo, Server } from 'node:net';
import type { Sandbox, SandboxRules } from '../network.ts';
import type { Address, Command } from '../service.ts';
import { AllowList, formatAddress, isThisMachine, plainHost } from './destination.ts';
import { hostNetwork } from './host.ts';
import { socketsOf } from './process-sockets.ts';
import { repeat } from './repeat.ts';

const lookEveryMs = 200;

/** What is left without namespaces: the consumer shares the host's network, and its open connections are looked at. */
export class WatchedSandbox implements Sandbox {
  readonly isolated = false;
  private readonly tapPorts = new Set<number>();
  private stopLooking: (() => Promise<void>) | undefined;

  constructor(readonly whyNotIsolated: string) {}

  async listen(port: number): Promise<Server> {
    const server = await hostNetwork.listen(port);
    this.tapPorts.add((server.address() as AddressInfo).port);
    return server;
  }

  enter(command: Command): Command {
    return command;
  }

  guard(rules: SandboxRules): Promise<() => Promise<void>> {
    const allowed = new AllowList(rules.allow);
    const ownPorts = new Set<number>();
    const judged = new Set<string>();
    const look = async (): Promise<void> => {
      const pids = rules.pids();
      const sockets = pids.length > 0 ? await socketsOf(pids) : [];
      for (const { state, localPort } of sockets) if (state === 'listening') ownPorts.add(localPort);
      for (const { localPort, remote } of sockets) {
        const destination = formatAddress(remote);
        // A socket on one of its own ports is a listener, or was accepted by one.
        if (ownPorts.has(localPort) || judged.has(destination)) continue;
        judged.add(destination);
        if (isThisMachine(remote.host) && (this.tapPorts.has(remote.port) || ownPorts.has(remote.port))) continue;
        if (!(await isAllowed(allowed, remote))) rules.onStray(destination);
      }
    };
    const stopLooking = (this.stopLooking = repeat(look, lookEveryMs));
    return Promise.resolve(() => stopLooking().then(look));
  }

  async dispose(): Promise<void> {
    await this.stopLooking?.().catch(() => {});
  }
}

/** Only the address can be seen here, so the allowed names are looked up to compare. */
async function isAllowed(allowed: AllowList, remote: Address): Promise<boolean> {
  if (allowed.find(remote)) return true;
  const onThatPort = allowed.hosts.filter(({ port = remote.port }) => port === remote.port);
  const found = await Promise.all(onThatPort.map(({ host }) => lookup(host, { all: true }).catch(() => [])));
  return found.flat().some(({ address }) => plainHost(address) === remote.host);
}
