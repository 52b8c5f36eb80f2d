import { execFile } from 'node:child_process';
import { readdir, readlink } from 'node:fs/promises';
import type { Address } from '../service.ts';
import { plainHost } from './destination.ts';
import { readTcpTable, type TcpSocket } from './tcp-table.ts';

/** The TCP sockets that the processes have open now. Those that have ended have none. */
export function socketsOf(pids: number[]): Promise<TcpSocket[]> {
  return process.platform === 'linux' ? socketsByProc(pids) : socketsByLsof(pids);
}

export async function socketsByProc(pids: number[]): Promise<TcpSocket[]> {
  const open = new Set((await Promise.all(pids.map(openFiles))).flat());
  return (await readTcpTable('/proc/self')).filter(({ id }) => open.has(`socket:[${id}]`));
}

async function openFiles(pid: number): Promise<string[]> {
  const descriptors = await readdir(`/proc/${pid}/fd`).catch(() => []);
  return Promise.all(descriptors.map((descriptor) => readlink(`/proc/${pid}/fd/${descriptor}`).catch(() => '')));
}

export async function socketsByLsof(pids: number[]): Promise<TcpSocket[]> {
  // lsof fails when it finds nothing, so its output is all that counts.
  const output = await new Promise<string>((resolve) =>
    execFile('lsof', ['-nP', '-a', '-iTCP', '-p', pids.join(','), '-Fn'], (_error, stdout) => resolve(stdout)),
  );
  return [...output.matchAll(/^n(.+?)(?:->(.+))?$/gm)].map(([id, local = '', remote]) => ({
    id,
    state: remote === undefined ? 'listening' : 'connected',
    localPort: parseAddress(local).port,
    remote: parseAddress(remote ?? '0.0.0.0:0'),
  }));
}

function parseAddress(text: string): Address {
  const colon = text.lastIndexOf(':');
  return { host: plainHost(text.slice(0, colon)), port: Number(text.slice(colon + 1)) };
}
