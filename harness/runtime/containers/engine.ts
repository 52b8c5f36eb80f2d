// One run's use of a Docker engine: its images, its private network, and the label on all that it makes.
import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { getContainerRuntimeClient, ImageName, type ContainerRuntimeClient } from 'testcontainers';
import { removeAtExit } from '../leftovers.ts';
import { removeLabelled } from './labelled.js';

export type Docker = ContainerRuntimeClient['container']['dockerode'];
export type Container = ReturnType<Docker['getContainer']>;

export interface PrivateNetwork {
  name: string;
  /** This machine's address in it. Undefined if the engine runs in a VM, as Docker Desktop's does. */
  gateway: string | undefined;
}

/** What the containers of an engine in a VM call this machine's loopback. */
export const HOST_FROM_VM = 'host.docker.internal';

const OWNER_LABEL = 'ackproof.run';

export class Engine {
  readonly docker: Docker;
  private readonly id = randomBytes(4).toString('hex');
  private forget: (() => void) | undefined;
  private readonly pulls = new Map<string, Promise<void>>();
  private privateNetwork: Promise<PrivateNetwork> | undefined;
  private names = 0;

  static async connect(onProgress?: (line: string) => void): Promise<Engine> {
    const client = await getContainerRuntimeClient().catch((cause: unknown) => {
      throw new Error('No Docker engine answers. Start one, or set DOCKER_HOST to its socket.', { cause });
    });
    // Such as a remote engine, or the host's when the harness is itself in a container.
    const { host } = client.info.containerRuntime;
    if (!(await isOwnAddress(host))) {
      throw new Error(`The Docker engine publishes its ports on ${host}, and ackproof keeps to its own loopback.`);
    }
    return new Engine(client, onProgress);
  }

  private constructor(
    readonly client: ContainerRuntimeClient,
    private readonly onProgress?: (line: string) => void,
  ) {
    this.docker = client.container.dockerode;
  }

  /** For whatever is about to be made. */
  get labels(): Record<string, string> {
    this.forget ??= removeAtExit({ label: `${OWNER_LABEL}=${this.id}` });
    return { [OWNER_LABEL]: this.id };
  }

  uniqueName(purpose: string): string {
    return `ackproof-${this.id}-${++this.names}-${purpose}`;
  }

  hasImage(image: string): Promise<boolean> {
    return this.client.image.exists(ImageName.fromString(image));
  }

  /** Pulls it if it is not there. */
  ensureImage(image: string): Promise<void> {
    const pull = this.pulls.get(image) ?? this.pull(image);
    this.pulls.set(image, pull);
    return pull;
  }

  network(): Promise<PrivateNetwork> {
    return (this.privateNetwork ??= this.makeNetwork());
  }

  /** Whether the engine's own network is this machine's: not so in a VM, nor if it is rootless. */
  async sharesOurNetwork(): Promise<boolean> {
    return (await this.network()).gateway !== undefined;
  }

  /** With `internal`, there is no route from it to anywhere but this machine. */
  async makeNetwork({ internal = false } = {}): Promise<PrivateNetwork> {
    const name = this.uniqueName('network');
    const network = await this.docker.createNetwork({ Name: name, Labels: this.labels, Internal: internal });
    const gateway = (await network.inspect()).IPAM?.Config?.[0]?.Gateway;
    return { name, gateway: gateway && (await isOwnAddress(gateway)) ? gateway : undefined };
  }

  async dispose(): Promise<void> {
    await this.privateNetwork?.catch(() => {});
    await removeLabelled(`${OWNER_LABEL}=${this.id}`);
    this.forget?.();
  }

  private async pull(image: string): Promise<void> {
    if (await this.hasImage(image)) return;
    const name = ImageName.fromString(image);
    this.onProgress?.(`Pulling ${image} (only this once)`);
    try {
      await this.client.image.pull(name);
      // A pull that breaks off half way does not throw.
      await this.client.image.inspect(name);
    } catch (cause) {
      throw new Error(`Could not pull ${image}: ${(cause as Error).message}`, { cause });
    }
  }
}

/** Only an address of this machine can be bound. By UDP, so that nothing listens there even for a moment. */
function isOwnAddress(host: string): Promise<boolean> {
  const socket = createSocket(isIPv6(host) ? 'udp6' : 'udp4').bind(0, host);
  return once(socket, 'listening')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.close());
}
