import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Broker, BrokerAdmin, CommonSettings } from '../../brokers/broker.ts';
import { BROKERS } from '../../brokers/registry.ts';
import type { PostgresServer } from '../../effects/postgres/server.ts';
import { postgresService } from '../../effects/postgres/service.ts';
import { openRuntime } from '../../runtime/choose.ts';
import type { Sandbox } from '../../runtime/network.ts';
import type { Runtime, RuntimeOptions } from '../../runtime/runtime.ts';
import { openSandbox } from '../../runtime/sandbox/open.ts';
import type { Scenario } from '../../scenario/schema.ts';
import { DEPENDENCIES, dependenciesOf } from '../../scenario/uses.ts';
import { needsOfTrial } from './needs.ts';
import { Site, type SitePlan } from './site.ts';

export interface BrokerSite {
  site: Site;
  broker: Broker;
  admin: BrokerAdmin;
}

/** Its lanes are the DEPENDENCIES, and one more for the port that is `${consumer.port}`. */
export interface DependencySite {
  site: Site;
  postgres?: PostgresServer;
}

interface Warm<Opened> {
  opened: Promise<Opened & { site: Site; close(): Promise<void> }>;
  site?: Site;
}

/** What trials share: the runtime, warm servers, sandboxes, and the cores. */
export class Lab {
  /** Of each program that was started. */
  readonly versions: Record<string, string> = {};
  readonly job: LimitFunction;
  private readonly warm = new Map<string, Warm<object>>();
  private readonly wanted = new Set<{ servers: string }>();
  private readonly closing: Promise<void>[] = [];

  private constructor(
    readonly runtime: Runtime,
    readonly jobs: number,
    private readonly sandboxes: Sandbox[],
    readonly isolated: boolean,
  ) {
    this.job = pLimit(jobs);
  }

  static async open(options: RuntimeOptions & { jobs?: number }): Promise<Lab> {
    const [runtime, sandbox] = await Promise.all([openRuntime(options), openSandbox()]);
    // A trial waits for much of its time, hence one more than the cores. Without namespaces, consumers' own ports would clash.
    const jobs = options.jobs ?? (sandbox.isolated ? Math.min(availableParallelism() + 1, 6) : 1);
    return new Lab(runtime, jobs, [sandbox], sandbox.isolated);
  }

  /** Keeps the scenario's servers, once they are started, until the returned function is called. */
  async expect(scenario: Scenario): Promise<() => void> {
    const { servers } = await this.brokerPlan(scenario);
    const wanted = { servers };
    this.wanted.add(wanted);
    return () => {
      this.wanted.delete(wanted);
      if ([...this.wanted].some((other) => other.servers === servers)) return;
      for (const key of this.warm.keys()) if (key.startsWith(servers)) this.retire(key);
    };
  }

  async brokerSite(scenario: Scenario): Promise<BrokerSite> {
    const { broker, settings, servers } = await this.brokerPlan(scenario);
    const { losesPower } = scenario;
    const plan: SitePlan = {
      slots: this.slotsFor(scenario),
      lanes: broker.nodeCount(settings),
      services: (taps) => broker.services(settings, { taps, losesPower }),
    };
    return this.site(`${servers} ${losesPower}`, plan, async (site) => {
      const admin = await broker.connect(settings, site.servers);
      return { broker, admin, close: () => admin.close() };
    });
  }

  dependencySite(scenario: Scenario): Promise<DependencySite> {
    const services = dependenciesOf(scenario).includes('postgres') ? [postgresService] : [];
    const plan = { slots: this.slotsFor(scenario), lanes: DEPENDENCIES.length + 1, services: () => services };
    return this.site(`dependencies ${services.length}`, plan, async ({ servers: [server] }) => {
      const postgres = server && (await (await import('../../effects/postgres/server.ts')).connectPostgres(server));
      return { postgres, close: async () => postgres?.close() };
    });
  }

  /** The next trial gets fresh servers in place of these. */
  discard(site: Site): void {
    site.retired = true;
    for (const [key, warm] of this.warm) if (warm.site === site) this.retire(key);
  }

  async sandbox(): Promise<{ sandbox: Sandbox; giveBack(): void }> {
    const sandbox = this.sandboxes.pop() ?? (await openSandbox());
    return { sandbox, giveBack: () => void this.sandboxes.push(sandbox) };
  }

  async dispose(): Promise<void> {
    for (const key of this.warm.keys()) this.retire(key);
    await Promise.all([...this.closing, ...this.sandboxes.map((sandbox) => sandbox.dispose())]);
    await this.runtime.dispose();
  }

  private async brokerPlan(scenario: Scenario): Promise<{ broker: Broker; settings: CommonSettings; servers: string }> {
    const broker = await BROKERS[scenario.broker.kind].load();
    const settings = { ...scenario.broker, source: '', group: '' };
    return { broker, settings, servers: JSON.stringify([settings.kind, broker.serverSettings(settings)]) };
  }

  /** Rounded up, so that most trials fit the same site. */
  private slotsFor(scenario: Scenario): number {
    const usual = Math.max(8, this.jobs * 3);
    return Math.ceil(needsOfTrial(scenario).slots / usual) * usual;
  }

  private site<Opened extends { close(): Promise<void> }>(
    name: string,
    plan: SitePlan,
    connect: (site: Site) => Promise<Opened>,
  ): Promise<Opened & { site: Site }> {
    const key = `${name} ${plan.slots}`;
    const open = async (): Promise<Opened & { site: Site }> => {
      const site = await Site.start(this.runtime, plan);
      Object.assign(this.warm.get(key) ?? {}, { site });
      for (const { service } of site.servers) this.versions[service.program.name] = service.program.version;
      return { ...(await connect(site)), site };
    };
    if (!this.warm.has(key)) this.warm.set(key, { opened: open() });
    return (this.warm.get(key) as Warm<Opened>).opened;
  }

  private retire(key: string): void {
    const { opened } = this.warm.get(key)!;
    this.warm.delete(key);
    const close = async (): Promise<void> => {
      const started = await opened;
      const lease = await started.site.lease('all');
      await started.close().finally(() => started.site.dispose().finally(() => lease.release()));
    };
    // What could not be started or closed in order is still removed with the runtime.
    this.closing.push(close().catch(() => undefined));
  }
}
