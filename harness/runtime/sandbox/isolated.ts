import { execFile } from 'node:child_process';
import { isIP, type AddressInfo, type Server, type Socket } from 'node:net';
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Sandbox, SandboxRules } from '../network.ts';
import type { Address, Command } from '../service.ts';
import { Attempts } from './attempts.ts';
import { Covers } from './covers.ts';
import { AllowList, formatAddress, isThisMachine } from './destination.ts';
import { Exits } from './exits.ts';
import { Names } from './names.ts';
import { Namespace } from './namespace.ts';
import { repeat } from './repeat.ts';
import { adoptAddress, setUpRoutes } from './routes.ts';

const lookEveryMs = 20;

/** A sandbox with a network of its own, which has no way out but those that the harness holds. */
export class IsolatedSandbox implements Sandbox {
  readonly isolated = true;
  private readonly covers: Covers;
  private readonly tapPorts = new Set<number>();
  private readonly adopted = new Set<string>();
  private guarded: { onUnixConnection(path: string, client: Socket): void; release(): Promise<void> } | undefined;

  /** Throws, with the system's own words, where there can be none. */
  static async open(): Promise<IsolatedSandbox> {
    const asUser = (): Promise<IsolatedSandbox> => IsolatedSandbox.openIn(new Namespace(true));
    // Root in a container may lack the right to make namespaces, and still be allowed what every user is.
    return process.getuid?.() === 0 ? IsolatedSandbox.openIn(new Namespace(false)).catch(asUser) : asUser();
  }

  private static async openIn(namespace: Namespace): Promise<IsolatedSandbox> {
    let sandbox: IsolatedSandbox | undefined;
    try {
      await setUpRoutes(namespace);
      sandbox = new IsolatedSandbox(namespace, new Names(await namespace.bindUdp(53)));
      const [executable, ...args] = namespace.enter(['true']);
      await Promise.all([sandbox.covers.renew(), promisify(execFile)(executable, args, { cwd: '/' })]);
      return sandbox;
    } catch (error) {
      await (sandbox ?? namespace).dispose();
      throw error;
    }
  }

  private constructor(
    private readonly namespace: Namespace,
    private readonly names: Names,
  ) {
    this.covers = new Covers(namespace, (path, client) =>
      this.guarded ? this.guarded.onUnixConnection(path, client) : client.destroy(),
    );
  }

  async listen(port: number): Promise<Server> {
    const server = await this.namespace.listen('127.0.0.1', port);
    this.tapPorts.add((server.address() as AddressInfo).port);
    return server;
  }

  enter(command: Command): Command {
    return this.namespace.enter(command);
  }

  async guard(rules: SandboxRules): Promise<() => Promise<void>> {
    const { names, namespace } = this;
    const allowed = new AllowList(rules.allow);
    names.isAllowed = (name) => allowed.hasHost(name);
    names.lastAsked = undefined;
    await this.covers.renew();
    const exits = await this.openExits(allowed);

    const strays = new Set<string>();
    const report = (destination: string): void => {
      if (!strays.has(destination)) rules.onStray(destination);
      strays.add(destination);
    };
    const isTap = ({ host, port }: Address): boolean => isThisMachine(host) && this.tapPorts.has(port);
    const attempts = new Attempts(
      namespace.proc,
      async (address) => isTap(address) || (await exits.openFor(address)),
      ({ host, port }) => report(formatAddress({ host: names.nameOf(host) ?? host, port })),
    );
    const stopLooking = repeat(() => attempts.look(), lookEveryMs);

    const release = async (): Promise<void> => {
      try {
        await stopLooking();
        // Two turns of the event loop are sure to have accepted what waits at a decoy.
        await setImmediate().then(() => setImmediate());
        if ((await attempts.lastLook()) > 0 && strays.size === 0) report(unnamed(names.lastAsked));
      } finally {
        this.guarded = undefined;
        exits.close();
      }
    };
    let released: Promise<void> | undefined;
    const guarded = (this.guarded = {
      release: () => (released ??= release()),
      onUnixConnection(path: string, client: Socket) {
        if (allowed.hasSocket(path)) return exits.forward(client, { path });
        client.destroy();
        report(path);
      },
    });
    return guarded.release;
  }

  async dispose(): Promise<void> {
    await this.guarded?.release().catch(() => {});
    this.covers.close();
    this.names.close();
    await this.namespace.dispose();
  }

  private async openExits(allowed: AllowList): Promise<Exits> {
    for (const { host } of allowed.hosts) {
      if (!isIP(host) || isThisMachine(host) || this.adopted.has(host)) continue;
      await adoptAddress(this.namespace, host);
      this.adopted.add(host);
    }
    const exits = new Exits(this.namespace, this.names, allowed);
    await exits.openListed().catch((error: unknown) => {
      exits.close();
      throw error;
    });
    return exits;
  }
}

function unnamed(lastAsked: string | undefined): string {
  const hint = lastAsked === undefined ? '' : ` (the last name that it looked up was ${lastAsked})`;
  return `an address that it gave up on too quickly to be seen${hint}`;
}
