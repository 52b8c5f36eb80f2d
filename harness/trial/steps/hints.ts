import type { EffectSettings } from '../../effects/settings.ts';
import type { Link } from '../../faults/stage.ts';

/**
 * What the taps suspect of a client, such as that it hung up because it insists on TLS. Some clients that only prefer it
 * hang up too, and come back without. So a hint counts only for a link that never worked.
 */
export class Hints {
  private readonly given = new Map<Link, string>();
  private readonly working = new Set<Link>();
  private readonly handledOn = new Set<Link>();

  add(link: Link, hint: string): void {
    this.given.set(link, hint);
  }

  worked(link: Link): void {
    this.working.add(link);
  }

  /** A step of a message, unlike a migration, shows that the handler's own work crosses the tap. */
  handled(link: Link): void {
    this.handledOn.add(link);
  }

  get standing(): string[] {
    return [...this.given].filter(([link]) => !this.working.has(link)).map(([, hint]) => hint);
  }

  /** Work that no tap sees gets no fault, so a sweep of it would pass for no reason. */
  *unseen(effects: EffectSettings[]): Generator<string> {
    for (const { name, postgres, http, email } of effects) {
      const link = postgres ? 'postgres' : http ? 'http' : email ? 'smtp' : undefined;
      if (link && !this.handledOn.has(link))
        yield `no step of the message was sent to \${${link}.url}, where the effect "${name}" lands: the consumer goes around the tap, or did not get that far`;
    }
  }
}
