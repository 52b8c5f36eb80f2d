// For --attach: sites on the servers of the standing lab in compose/.
import { COMPOSE_FILE } from '../../package.ts';
import type { StandingLab } from '../../runtime/containers/standing.ts';
import type { Service } from '../../runtime/service.ts';
import { removeRoutes } from '../../wire/toxiproxy.ts';
import { layOut, Site, type SitePlan } from './site.ts';

export const PORTS_PER_GROUP = 150;
/** Enough for as many trials at once as a run has by default. */
const SLOTS = 18;

export function groupName(plan: SitePlan): string {
  return plan.services([])[0]!.program.name;
}

/** The taps get the last of the group's ports. */
export function standingLayout(plan: SitePlan, firstPort: number): { taps: number[][]; services: Service[] } {
  const count = SLOTS * plan.lanes;
  return layOut(
    plan,
    Array.from({ length: count }, (_, index) => firstPort + PORTS_PER_GROUP - count + index),
  );
}

export class StandingSites {
  private constructor(
    private readonly lab: StandingLab,
    private readonly say: (line: string) => void,
  ) {}

  static async find(say: (line: string) => void = () => {}): Promise<StandingSites> {
    const lab = await (await import('../../runtime/containers/standing.ts')).StandingLab.find();
    if (lab) return new StandingSites(lab, say);
    throw new Error(
      `there is no lab to attach to. Start it with: docker compose -f ${COMPOSE_FILE} --profile '*' up --wait`,
    );
  }

  /** Undefined, and says why, if the lab cannot serve. */
  async borrow(plan: SitePlan, slots: number): Promise<Site | undefined> {
    const firstPort = this.lab.firstPort(groupName(plan));
    if (firstPort === undefined) return this.decline(plan, 'is not up');
    if (slots > SLOTS) return this.decline(plan, 'has no room for so many clients');
    const { taps, services } = standingLayout(plan, firstPort);
    const group = await this.lab.borrow(services, firstPort);
    if (typeof group === 'string') return this.decline(plan, group);
    const site = new Site(group, taps);
    await removeRoutes(group.services[0]!).catch(async (error: unknown) => {
      await site.dispose();
      throw error;
    });
    this.say(`Attached to the lab's ${groupName(plan)}.`);
    return site;
  }

  decline(plan: SitePlan, why: string): undefined {
    this.say(`The lab's ${groupName(plan)} ${why}, so this run starts one of its own.`);
  }
}
