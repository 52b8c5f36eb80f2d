import { Outage } from '../../faults/outage.ts';
import { reservePorts } from '../../runtime/ports.ts';
import type { RunningService, Runtime, ServiceGroup } from '../../runtime/runtime.ts';
import type { Address, Service } from '../../runtime/service.ts';
import { toxiproxyService } from '../../wire/toxiproxy-service.ts';
import { within } from '../../waiting.ts';
import { pingToxiproxy, Route } from '../../wire/toxiproxy.ts';

export interface SitePlan {
  /** How many servers a slot leads to. */
  lanes: number;
  /** Some lanes lead to servers inside the harness. */
  reachesHarness?: boolean;
  /** Given the port of each slot's tap for each lane. */
  services(taps: number[][]): Service[];
}

export interface Lease {
  slots: number[];
  release(): void;
}

const ANSWER_MS = 10_000;

/** Deals the ports out to slots. The first of the services is the site's Toxiproxy. */
export function layOut(plan: SitePlan, tapPorts: number[]): { taps: number[][]; services: Service[] } {
  const taps = Array.from({ length: tapPorts.length / plan.lanes }, (_, slot) =>
    tapPorts.slice(slot * plan.lanes, (slot + 1) * plan.lanes),
  );
  const toxiproxy = { ...toxiproxyService(tapPorts.length), reachesHarness: plan.reachesHarness };
  return { taps, services: [toxiproxy, ...plan.services(taps)] };
}

/** Warm servers behind a Toxiproxy of their own. A client reaches them through a slot, which a trial leases. */
export class Site {
  /** No further trial is to use it. */
  retired = false;
  /** For the programs that no trial is meant to hang: something to ask that takes them no work. */
  readonly pings = new Map<RunningService, () => Promise<unknown>>();
  readonly toxiproxy: RunningService;
  private checking: Promise<unknown> | undefined;
  private hang: string | undefined;
  private readonly free: number[];
  private readonly waiting: { count: number; grant(lease: Lease): void }[] = [];

  constructor(
    private readonly group: ServiceGroup,
    readonly taps: number[][],
    private readonly releasePorts: () => void = () => {},
  ) {
    this.free = taps.map((_ports, slot) => slot);
    this.toxiproxy = group.services[0]!;
    this.pings.set(this.toxiproxy, () => pingToxiproxy(this.toxiproxy.address('api')));
  }

  static async start(runtime: Runtime, plan: SitePlan, slots: number): Promise<Site> {
    const reserved = await reservePorts(slots * plan.lanes);
    try {
      const { taps, services } = layOut(plan, reserved.ports);
      return new Site(await runtime.start(services), taps, () => reserved.release());
    } catch (error) {
      reserved.release();
      throw error;
    }
  }

  get servers(): RunningService[] {
    return this.group.services.slice(1);
  }

  /** Why one of its programs has ended without being told to, or was given up. */
  get death(): string | undefined {
    const dead = this.group.services.find((server) => server.died && !Outage.of(server).endangered);
    return this.hang ?? (dead && `${dead.service.name} died: ${dead.died}`);
  }

  /** A server that hangs looks just like a stuck consumer. It is given up, which ends the waits for it. */
  async checkForHang(): Promise<void> {
    const check = async ([server, ping]: [RunningService, () => Promise<unknown>]): Promise<void> => {
      const answer = ping().catch(() => undefined);
      // In two halves, so that a pause of the harness itself cannot use up the whole time.
      if ((await within(answer, ANSWER_MS / 2)) || (await within(answer, ANSWER_MS / 2))) return;
      if (!Outage.of(server).over) return;
      this.hang ??= `${server.service.name} hung: it did not answer within ${ANSWER_MS / 1000} s`;
      await server.retire().catch(() => undefined);
    };
    await (this.checking ??= Promise.all([...this.pings].map(check)).finally(() => (this.checking = undefined)));
  }

  /** How its Toxiproxy reaches a port of one of its servers. */
  upstream(server: RunningService, port: string): Address {
    return server.place.addressOf(server.service.name, port);
  }

  route(slot: number, lane: number, upstream: Address): Promise<Route> {
    return Route.open(this.toxiproxy, slot * this.taps[0]!.length + lane, upstream);
  }

  /** First come, first served. A trial has the site to itself by leasing `all`. */
  lease(count: number | 'all'): Promise<Lease> {
    return new Promise((grant) => {
      this.waiting.push({ count: count === 'all' ? this.taps.length : count, grant });
      this.serve();
    });
  }

  async dispose(): Promise<void> {
    await this.group.dispose();
    this.releasePorts();
  }

  private serve(): void {
    for (let next; (next = this.waiting[0]) && next.count <= this.free.length; this.waiting.shift()) {
      const slots = this.free.splice(0, next.count);
      next.grant({
        slots,
        release: () => {
          this.free.push(...slots);
          this.serve();
        },
      });
    }
  }
}
