import type { Runtime } from '../../runtime/runtime.ts';
import { Site, type SitePlan } from './site.ts';

/** A site with the harness's own connections to it. */
export interface Closable {
  site: Site;
  close(): Promise<void>;
}

/** Starts a site when it is first asked for, and keeps it for the trials after. */
export class WarmSites {
  /** Of each program that was started. */
  readonly versions: Record<string, string> = {};
  private readonly kept = new Map<string, { opened: Promise<Closable>; site?: Site }>();
  private readonly closing: Promise<void>[] = [];

  constructor(private readonly runtime: Runtime) {}

  get<Opened extends Closable>(
    name: string,
    slots: number,
    plan: SitePlan,
    connect: (site: Site, borrowed: boolean) => Promise<Opened>,
    borrow: () => Promise<Site | undefined> | undefined,
  ): Promise<Opened> {
    const key = `${name} ${slots}`;
    const open = async (): Promise<Opened> => {
      const borrowed = await borrow();
      const site = borrowed ?? (await Site.start(this.runtime, plan, slots));
      Object.assign(this.kept.get(key) ?? {}, { site });
      for (const { service } of site.servers) this.versions[service.program.name] = service.program.version;
      return connect(site, borrowed !== undefined).catch(async (error: unknown) => {
        await site.dispose();
        throw error;
      });
    };
    if (!this.kept.has(key)) this.kept.set(key, { opened: open() });
    return this.kept.get(key)!.opened as Promise<Opened>;
  }

  /** The next trial gets fresh servers in place of these. */
  discard(site: Site): void {
    site.retired = true;
    for (const [key, kept] of this.kept) if (kept.site === site) this.retire(key);
  }

  /** Those whose name begins so, each when its trials are over. */
  stop(name: string): void {
    for (const key of this.kept.keys()) if (key.startsWith(name)) this.retire(key);
  }

  async close(): Promise<void> {
    this.stop('');
    await Promise.all(this.closing);
  }

  private retire(key: string): void {
    const { opened } = this.kept.get(key)!;
    this.kept.delete(key);
    const close = async (): Promise<void> => {
      const started = await opened;
      const lease = await started.site.lease('all');
      await started.close().finally(() => started.site.dispose().finally(() => lease.release()));
    };
    // What could not be started or closed in order is still removed with the runtime.
    this.closing.push(close().catch(() => undefined));
  }
}
