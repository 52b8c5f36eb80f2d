import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Broker, BrokerAdmin, CommonSettings } from '../../brokers/broker.ts';
import { BROKERS } from '../../brokers/registry.ts';
import type { PostgresServer } from '../../effects/postgres/server.ts';
import { openRuntime } from '../../runtime/choose.ts';
import type { ImageNetworks } from '../../runtime/containers/image-network.ts';
import type { Sandbox } from '../../runtime/network.ts';
import type { Runtime, RuntimeOptions } from '../../runtime/runtime.ts';
import { openSandbox } from '../../runtime/sandbox/open.ts';
import type { Scenario } from '../../scenario/schema.ts';
import { dependenciesOf } from '../../scenario/uses.ts';
import { hasFixedNames, needsOfTrial } from './needs.ts';
import { brokerPlan, dependencyPlan } from './plans.ts';
import type { Site } from './site.ts';
import { StandingSites } from './standing.ts';
import { WarmSites, type Closable } from './warm.ts';

export interface BrokerSite {
  site: Site;
  broker: Broker;
  admin: BrokerAdmin;
  /** It is the standing lab's, and has somebody's data on it. */
  inhabited: boolean;
}

export interface LabOptions extends RuntimeOptions {
  /** How many trials run at once. */
  jobs?: number;
  /** Use the servers of the standing lab in compose/, where they will do. */
  attach?: boolean;
}

/** Its lanes are the DEPENDENCIES, and one more for the port that is `${consumer.port}`. */
export interface DependencySite {
  site: Site;
  postgres?: PostgresServer;
}

const NOT_ISOLATED =
  'Consumers cannot be isolated here: a connection to a real system is noticed at best, not prevented. See ackproof doctor';

/** What trials share: the runtime, warm servers, sandboxes, and the cores. */
export class Lab {
  readonly warm: WarmSites;
  isolated = false;
  private readonly job: LimitFunction;
  private readonly sandboxes: Sandbox[] = [];
  private images: Promise<ImageNetworks> | undefined;

  private constructor(
    readonly runtime: Runtime,
    /** Where the first sandbox shows that consumers cannot be isolated, `jobs` may be fewer. */
    private readonly mostJobs: number,
    private readonly standing: StandingSites | undefined,
    readonly onProgress: LabOptions['onProgress'],
  ) {
    this.job = pLimit(mostJobs);
    this.warm = new WarmSites(runtime);
  }

  /** The servers of the `first` scenario are started meanwhile, if any machine can run them. */
  static async open(options: LabOptions, first?: Scenario): Promise<Lab> {
    const standing = options.attach ? await StandingSites.find(options.onProgress) : undefined;
    const runtime = await openRuntime(standing ? { ...options, runtime: 'containers' } : options);
    // A trial waits for much of its time, hence one more than the cores.
    const lab = new Lab(runtime, options.jobs ?? Math.min(availableParallelism() + 1, 6), standing, options.onProgress);
    // Its trial meets any failure again.
    if (first && !needsOfTrial(first).abilities.length)
      void Promise.allSettled([lab.dependencySite(first), lab.brokerSite(first)]);
    const sandbox = await openSandbox();
    lab.sandboxes.push(sandbox);
    lab.isolated = sandbox.isolated;
    if (sandbox.isolated) return lab;
    options.onProgress?.(NOT_ISOLATED);
    // Without namespaces, consumers' own ports would clash.
    lab.job.concurrency = options.jobs ?? 1;
    return lab;
  }

  get jobs(): number {
    return this.job.concurrency;
  }

  /** The same for scenarios that can use the same broker. */
  async serversOf(scenario: Scenario): Promise<string> {
    return (await this.brokerOf(scenario)).servers;
  }

  /** Waits for one of the `jobs`, and gives the function that hands it back. */
  takeJob(): Promise<() => void> {
    return new Promise((taken) => void this.job(() => new Promise<void>((handBack) => taken(handBack))));
  }

  async brokerSite(scenario: Scenario): Promise<BrokerSite> {
    const { broker, settings, servers } = await this.brokerOf(scenario);
    const plan = brokerPlan(broker, settings, scenario.losesPower);
    const slots = this.slotsFor(scenario);
    const connect = async (site: Site, borrowed: boolean): Promise<BrokerSite & Closable> => {
      const admin = await broker.connect(settings, site.servers);
      return { site, broker, admin, inhabited: borrowed && !(await admin.isEmpty()), close: () => admin.close() };
    };
    const usual = await this.warm.get(servers, slots, plan, connect, () => this.standing?.borrow(plan, slots));
    if (!usual.inhabited || !hasFixedNames(scenario)) return usual;
    const why = 'holds data, which a trial with fixed names could remove';
    return this.warm.get(`${servers} own`, slots, plan, connect, () => this.standing?.decline(plan, why));
  }

  dependencySite(scenario: Scenario): Promise<DependencySite> {
    // The standing lab's is up anyway.
    const withPostgres = this.standing !== undefined || dependenciesOf(scenario).includes('postgres');
    const [plan, slots] = [dependencyPlan(withPostgres), this.slotsFor(scenario)];
    const connect = async (site: Site, borrowed: boolean): Promise<DependencySite & Closable> => {
      const [server] = site.servers;
      const postgres = server && new (await import('../../effects/postgres/server.ts')).PostgresServer(server);
      if (postgres) site.pings.set(server, () => postgres.ping());
      return { site, postgres, close: async () => postgres?.close({ dropDatabases: borrowed }) };
    };
    return this.warm.get(`dependencies ${withPostgres}`, slots, plan, connect, () =>
      this.standing?.borrow(plan, slots),
    );
  }

  async sandbox(): Promise<{ sandbox: Sandbox; giveBack(): void }> {
    const sandbox = this.sandboxes.pop() ?? (await openSandbox());
    return { sandbox, giveBack: () => void this.sandboxes.push(sandbox) };
  }

  /** For consumers that are container images, whichever runtime the servers have. */
  imageNetworks(): Promise<ImageNetworks> {
    const module = import('../../runtime/containers/image-network.ts');
    return (this.images ??= module.then(({ ImageNetworks }) => ImageNetworks.open(this.onProgress)));
  }

  async dispose(): Promise<void> {
    await Promise.all([this.warm.close(), ...this.sandboxes.splice(0).map((sandbox) => sandbox.dispose())]);
    const images = await this.images?.catch(() => undefined);
    await Promise.all([this.runtime.dispose(), images?.dispose()]);
  }

  private async brokerOf(scenario: Scenario): Promise<{ broker: Broker; settings: CommonSettings; servers: string }> {
    const broker = await BROKERS[scenario.broker.kind].load();
    const settings = { ...scenario.broker, source: '', group: '' };
    return {
      broker,
      settings,
      servers: JSON.stringify([settings.kind, scenario.losesPower, broker.serverSettings(settings)]),
    };
  }

  /** Rounded up, so that most trials fit the same site. */
  private slotsFor(scenario: Scenario): number {
    const usual = Math.max(8, this.mostJobs * 3);
    return Math.ceil(needsOfTrial(scenario).slots / usual) * usual;
  }
}
