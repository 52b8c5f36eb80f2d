import type { Link } from '../../faults/stage.ts';

/**
 * What the taps suspect of a client, such as that it hung up because it insists on TLS. Some clients that only prefer it
 * hang up too, and come back without. So a hint counts only for a link that never worked.
 */
export class Hints {
  private readonly given = new Map<Link, string>();
  private readonly working = new Set<Link>();

  add(link: Link, hint: string): void {
    this.given.set(link, hint);
  }

  worked(link: Link): void {
    this.working.add(link);
  }

  get standing(): string[] {
    return [...this.given].filter(([link]) => !this.working.has(link)).map(([, hint]) => hint);
  }
}
