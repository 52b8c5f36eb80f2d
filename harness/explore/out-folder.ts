import { createHash, randomUUID } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { lock } from 'proper-lockfile';
import { InputError } from '../input-error.ts';

/** Makes the out folder. While another run is writing there, `apart` is a word that keeps this run's files from its. */
export async function claimOutFolder(out: string): Promise<{ apart: string; release(): Promise<void> }> {
  await mkdir(out, { recursive: true }).catch((error: Error) => {
    throw new InputError(`the out folder cannot be made: ${error.message}`);
  });
  const unlock = await lock(out, { lockfilePath: join(out, '.running'), onCompromised: () => undefined }).catch(
    () => undefined,
  );
  return { apart: unlock ? '' : randomUUID(), release: async () => unlock?.().catch(() => undefined) };
}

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
