// One container that can be run again and again, with its output followed from the first line.
import { GenericContainer, Wait } from 'testcontainers';
import type { Cleanup } from '../cleanup.ts';
import type { Command } from '../service.ts';
import type { Launch } from '../supervised.ts';
import type { Container, Engine } from './engine.ts';
import { followOutput, launchOf, relaunch, unlessStatus, type OnOutput, type Output } from './launch.ts';

export class Box extends GenericContainer {
  private container: Container | undefined;
  private whenCreated?: (container: Container) => Promise<void>;

  constructor(
    private readonly engine: Engine,
    image: string,
    purpose: string,
    private readonly cleanup: Cleanup,
  ) {
    super(image);
    // Our own reaper takes the place of Ryuk, which would listen on every interface. Readiness is the caller's to judge.
    this.withAutoCleanup(false).withWaitStrategy(Wait.forAll([]));
    this.withName(engine.uniqueName(purpose)).withLabels(engine.labels);
    this.hostConfig.LogConfig = { Type: 'json-file', Config: { 'max-size': '10m' } };
  }

  get id(): string {
    if (!this.container) throw new Error('The container has not been started');
    return this.container.id;
  }

  /** In place of the image's own entry point and command. */
  running([executable, ...args]: Command): this {
    return this.withEntrypoint([executable]).withCommand(args);
  }

  /** Each under its own number, and on loopback only, which `withExposedPorts` cannot say. */
  publishing(ports: number[]): this {
    const binding = (port: number): object[] => [{ HostIp: '127.0.0.1', HostPort: String(port) }];
    this.createOpts.ExposedPorts = Object.fromEntries(ports.map((port) => [`${port}/tcp`, {}]));
    return this.withHostConfig({ PortBindings: Object.fromEntries(ports.map((p) => [`${p}/tcp`, binding(p)])) });
  }

  withHostConfig(config: GenericContainer['hostConfig']): this {
    Object.assign(this.hostConfig, config);
    return this;
  }

  async launch(onOutput: OnOutput): Promise<Launch> {
    if (this.container) return relaunch(this.container, onOutput);
    let output!: Output;
    let created!: Container;
    this.whenCreated = async (container) => {
      this.container = created = container;
      this.cleanup.defer(() => container.remove({ force: true, v: true }).catch(unlessStatus(404)));
      output = await followOutput(container, onOutput);
    };
    await this.start().catch((error: unknown) => {
      output?.stop();
      throw error;
    });
    return launchOf(created, output);
  }

  protected override async containerCreated(id: string): Promise<void> {
    await this.whenCreated?.(this.engine.docker.getContainer(id));
  }
}
