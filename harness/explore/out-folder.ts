import { createHash } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';

/** Whatever a name holds, this is a plain file name. */
const slug = (name: string): string =>
  name
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .slice(0, 60)
    .replace(/^-|-$/g, '') || 'scenario';

/** Names one scenario's files in the out folder. A later run writes over them, and removes nothing. */
export class ScenarioFolder {
  private readonly stem: string;
  private histories = 0;
  private readonly repros = new Set<string>();

  /** `place` tells apart scenarios whose names are alike. */
  constructor(
    readonly out: string,
    name: string,
    place: string,
  ) {
    this.stem = `${slug(name)}-${createHash('sha1').update(`${name}\n${place}`).digest('hex').slice(0, 6)}`;
  }

  historyPath(): string {
    return join(this.out, 'histories', this.stem, `${++this.histories}.jsonl`);
  }

  async reproPath(cause: string): Promise<string> {
    let name = slug(cause);
    for (let copy = 2; this.repros.has(name); copy++) name = `${slug(cause)}-${copy}`;
    this.repros.add(name);
    await mkdir(join(this.out, 'repro'), { recursive: true });
    return join(this.out, 'repro', `${this.stem}-${name}.yaml`);
  }
}
