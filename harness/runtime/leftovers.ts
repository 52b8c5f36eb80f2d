// Tells the reaper what to remove should this process end, however it ends, without having done so itself.
import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import type { Leftover } from './reaper.js';

export interface TempFolder {
  path: string;
  remove(): Promise<void>;
}

let reaper: Socket | undefined;
let lastId = 0;

/** Call it before making the thing. Call the function that it returns once the thing is gone, or is to stay. */
export function removeAtExit(leftover: Leftover): () => void {
  const id = ++lastId;
  const pipe = (reaper ??= startReaper());
  pipe.write(`${JSON.stringify({ id, leftover })}\n`);
  return () => void pipe.write(`${JSON.stringify({ id })}\n`);
}

/** A new private folder that does not outlive this process. */
export function makeTempFolder(parent = tmpdir()): TempFolder {
  const path = join(parent, `ackproof-${randomBytes(6).toString('hex')}`);
  const forget = removeAtExit({ folder: path });
  mkdirSync(path, { mode: 0o700 });
  // On a server's data, `fs.rm` takes several times as long.
  return { path, remove: () => promisify(execFile)('rm', ['-rf', path]).then(forget) };
}

function startReaper(): Socket {
  // In a session of its own, so that Ctrl-C does not reach it, and without the NODE_OPTIONS of a debugger or a loader.
  const child = spawn(process.execPath, [fileURLToPath(new URL('reaper.js', import.meta.url))], {
    env: { ...process.env, NODE_OPTIONS: '', NODE_EXTRA_CA_CERTS: undefined },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  child.unref();
  // Without a reaper the run is still right, and still cleans up when it ends in good order.
  child.on('error', () => {});
  return (child.stdin as Socket).on('error', () => {}).unref();
}
