// A disk whose power can be cut: a file system on an image file. The image holds only what the file system has written
// out, so a copy of it is what a real disk would hold if the page cache were lost.
import { chmod, mkdir, rename, stat, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Cleanup } from './cleanup.ts';
import { makeTempFolder, removeAtExit } from './leftovers.ts';
import { runToEnd } from './process-tree.ts';
import type { Command } from './service.ts';

export interface Disk {
  /** An empty folder on it, which any user may write to. Only root can get there, but for a container's bind mount. */
  path: string;
  sync(): Promise<void>;
  /** Drops what was not synced. Nothing may be running on it. */
  cutPower(): Promise<void>;
}

/** The image is sparse: it takes up only what is written. */
const SIZE = 8 * 2 ** 30;

export async function makeDisk(cleanup: Cleanup): Promise<Disk> {
  const folder = makeTempFolder();
  cleanup.defer(() => folder.remove());
  const image = join(folder.path, 'image');
  const mountPoint = join(folder.path, 'mounted');
  const path = join(mountPoint, 'data');
  await mkdir(mountPoint);
  await writeFile(image, '');
  await truncate(image, SIZE);
  await run('mkfs.ext4', '-q', '-F', '-m', '0', '-E', 'nodiscard,lazy_itable_init=1,lazy_journal_init=1', image);

  const forget = removeAtExit({ mount: mountPoint });
  const mount = (): Promise<void> => run('mount', '-o', 'loop,noinit_itable', image, mountPoint);
  const unmount = async (): Promise<void> => {
    const [inside, outside] = await Promise.all([stat(mountPoint), stat(folder.path)]);
    if (inside.dev !== outside.dev) await run('umount', '--lazy', mountPoint);
  };
  cleanup.defer(() => unmount().then(forget));
  await mount();
  await mkdir(path);
  await chmod(path, 0o777);

  return {
    path,
    sync: () => run('sync', '--file-system', mountPoint),
    async cutPower() {
      await copyAtOneMoment(image, `${image}.cut`);
      await unmount();
      await rename(`${image}.cut`, image);
      await mount();
    },
  };
}

/** Why this machine cannot make such a disk, found out by trying. */
export async function lacksDisk(): Promise<string | undefined> {
  if (process.platform !== 'linux' || process.getuid?.() !== 0)
    return 'power loss needs root on Linux, to mount a disk';
  const cleanup = new Cleanup();
  try {
    await makeDisk(cleanup);
    return undefined;
  } catch (error) {
    return `power loss needs mkfs.ext4 and loop devices: ${(error as Error).message.replaceAll('\n', ' ')}`;
  } finally {
    await cleanup.run();
  }
}

/** The kernel writes back when it likes, and a copy with half of such a write is a state that no disk was ever in. */
async function copyAtOneMoment(from: string, to: string): Promise<void> {
  const changedAt = async (): Promise<bigint> => (await stat(from, { bigint: true })).mtimeNs;
  let before;
  do {
    before = await changedAt();
    await run('cp', '--sparse=always', from, to);
  } while (before !== (await changedAt()));
}

async function run(...command: Command): Promise<void> {
  await runToEnd(command, { env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` } });
}
