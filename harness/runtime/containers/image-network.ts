// Where a consumer that is an image runs. Its taps must be on its own 127.0.0.1, since that is what Kafka advertises.
// So it joins the network namespace of a relay, which listens there and passes each connection on to the harness.
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';
import pLimit from 'p-limit';
import { Toxiproxy, type Proxy } from 'toxiproxy-node-client';
import { persist, withDeadline } from '../../waiting.ts';
import { Cleanup } from '../cleanup.ts';
import type { ImageNetwork } from '../network.ts';
import { pathOf } from '../place.ts';
import { reservePorts } from '../ports.ts';
import { toxiproxyProgram } from '../toxiproxy-program.ts';
import { Box } from './box.ts';
import { processesOf, startContainerTree, type Visible } from './container-tree.ts';
import { Engine, HOST_FROM_VM, type PrivateNetwork } from './engine.ts';
import { imageOf } from './layout.ts';

const RELAY_READY_MS = 60_000;

interface Relay {
  id: string;
  processes: Visible | undefined;
  listen(port: number): Promise<Server>;
}

/** Keeps relays for many trials, since starting one takes a while. */
export class ImageNetworks {
  private readonly idle: Relay[] = [];
  private readonly cleanup = new Cleanup();

  private constructor(
    private readonly engine: Engine,
    private readonly network: PrivateNetwork,
  ) {}

  static async open(onProgress?: (line: string) => void): Promise<ImageNetworks> {
    const engine = await Engine.connect(onProgress);
    const closed = await engine.makeNetwork({ internal: true });
    // From an engine in a VM, the way to the harness is the way to everywhere.
    return new ImageNetworks(engine, closed.gateway ? closed : await engine.network());
  }

  async borrow(image: string): Promise<{ network: ImageNetwork; giveBack(): void }> {
    const { engine } = this;
    await engine.ensureImage(image);
    const relay = this.idle.pop() ?? (await this.startRelay());
    const start: ImageNetwork['start'] = (script, env, onOutput) => {
      const makeBox = (cleanup: Cleanup): Box => {
        // With an init process, since the kernel would spare process 1 a signal that it has no handler for.
        const box = new Box(engine, image, 'consumer', cleanup).withHostConfig({ Init: true });
        box.withNetworkMode(`container:${relay.id}`).withEnvironment(env);
        if (script === undefined) return box;
        // The shell passes no signal on, so init sends them to its group, and it stays until the program has ended.
        return box.withEnvironment({ TINI_KILL_PROCESS_GROUP: '1' }).running(['sh', '-c', `trap : TERM\n${script}`]);
      };
      return startContainerTree(engine, makeBox, { relay: relay.processes, onOutput });
    };
    return { network: { listen: (port) => relay.listen(port), start }, giveBack: () => void this.idle.push(relay) };
  }

  dispose(): Promise<void> {
    return this.cleanup.run().finally(() => this.engine.dispose());
  }

  private async startRelay(): Promise<Relay> {
    const { engine, network } = this;
    await engine.ensureImage(imageOf(toxiproxyProgram));
    const reserved = await reservePorts(1);
    this.cleanup.defer(() => reserved.release());
    const [port] = reserved.ports;
    const box = new Box(engine, imageOf(toxiproxyProgram), 'relay', this.cleanup)
      .running([pathOf(toxiproxyProgram, 'toxiproxy').image, '-host', '0.0.0.0', '-port', String(port)])
      .withNetworkMode(network.name)
      // An internal network cannot publish ports, and does not have to: this machine is in it.
      .publishing(network.gateway ? [] : reserved.ports);
    await box.launch(() => {});
    const { Networks } = (await engine.docker.getContainer(box.id).inspect()).NetworkSettings;
    const address = network.gateway ? Networks[network.name]!.IPAddress : '127.0.0.1';
    const api = new Toxiproxy(`http://${address}:${port}`);
    await persist(() => api.getVersion(), RELAY_READY_MS).catch((cause: unknown) => {
      throw new Error("The relay for a consumer's container did not answer", { cause });
    });
    return { id: box.id, processes: await processesOf(engine, box.id), listen: listenerThrough(api, address, network) };
  }
}

function listenerThrough(api: Toxiproxy, relayAddress: string, { gateway }: PrivateNetwork): Relay['listen'] {
  const proxies = new Map<Server, Proxy>();
  const inTurn = pLimit(1);
  const listen = async (port: number): Promise<Server> => {
    for (const [server, proxy] of proxies) if (!server.listening && proxies.delete(server)) await proxy.remove();
    const server = createServer().listen(0, gateway ?? '127.0.0.1');
    // Unlike loopback, a gateway can be reached by a neighbour that has a route to it.
    server.on('connection', (socket) => gateway && socket.remoteAddress !== relayAddress && socket.destroy());
    await once(server, 'listening');
    const upstream = `${gateway ?? HOST_FROM_VM}:${(server.address() as AddressInfo).port}`;
    try {
      proxies.set(server, await api.createProxy({ name: `tap${port}`, listen: `127.0.0.1:${port}`, upstream }));
    } catch (error) {
      server.close();
      throw error;
    }
    return server;
  };
  return (port) => inTurn(() => withDeadline(listen(port), RELAY_READY_MS, 'The relay did not answer'));
}
