import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket as UdpSocket } from 'node:dgram';
import type { Server } from 'node:net';
import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import type { Command } from '../service.ts';

export type Request =
  | { do: 'ip'; family: 4 | 6; lines: string[] }
  | { do: 'listen'; host: string; port: number }
  | { do: 'bind-udp'; port: number }
  | { do: 'cover'; path: string; text?: string };
export type Reply = { id: number; error?: string; code?: string };
export type Handle = Server | UdpSocket;

const keeperFile = fileURLToPath(new URL('keeper.js', import.meta.url));

/** A network namespace and a mount namespace, held open by a keeper process. */
export class Namespace {
  private readonly keeper: ChildProcess;
  private readonly closed: Promise<void>;
  private readonly waiting = new Map<number, { resolve(handle: unknown): void; reject(error: Error): void }>();
  private nextId = 0;
  private ended: Error | undefined;

  /** With `asUser`, a user namespace gives the rights that it takes. The user keeps their own ids in there. */
  constructor(private readonly asUser: boolean) {
    const user = asUser ? ['--user', '--map-current-user', '--keep-caps'] : [];
    this.keeper = spawn('unshare', [...user, '--net', '--mount', '--propagation=slave', process.execPath, keeperFile], {
      cwd: '/',
      // An ordinary user's PATH often lacks `ip`.
      env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin`, TMPDIR: tmpdir() },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      // Out of reach of Ctrl-C, which must leave the harness time to stop its consumers.
      detached: true,
    });
    this.keeper.on('message', ({ id, error, code }: Reply, handle) => {
      if (error === undefined) this.waiting.get(id)?.resolve(handle);
      else this.waiting.get(id)?.reject(Object.assign(new Error(error.trim()), { code }));
      this.waiting.delete(id);
    });
    let complaint = '';
    this.keeper.stderr?.on('data', (text: Buffer) => (complaint += text.toString()));
    this.closed = new Promise((resolve) => {
      const end = (reason: string): void => {
        this.ended ??= new Error(reason);
        for (const request of this.waiting.values()) request.reject(this.ended);
        resolve();
      };
      this.keeper.on('error', (error) => end(error.message));
      this.keeper.on('exit', () =>
        setImmediate(() => end(complaint.trim() || "the sandbox's keeper process has ended")),
      );
    });
  }

  /** The keeper's folder in /proc, through which its sockets and files are seen from outside. */
  get proc(): string {
    if (this.ended) throw this.ended;
    return `/proc/${this.keeper.pid}`;
  }

  async ip(family: 4 | 6, lines: string[]): Promise<void> {
    await this.ask({ do: 'ip', family, lines });
  }

  listen(host: string, port: number): Promise<Server> {
    return this.ask({ do: 'listen', host, port });
  }

  bindUdp(port: number): Promise<UdpSocket> {
    return this.ask({ do: 'bind-udp', port });
  }

  async coverWithText(path: string, text: string): Promise<void> {
    await this.ask({ do: 'cover', path, text });
  }

  coverWithSocket(path: string): Promise<Server> {
    return this.ask({ do: 'cover', path });
  }

  enter(command: Command): Command {
    const user = this.asUser ? [`--user=${this.proc}/ns/user`, '--preserve-credentials'] : [];
    const spaces = [...user, `--net=${this.proc}/ns/net`, `--mount=${this.proc}/ns/mnt`];
    // Entering a mount namespace moves a process to its root. `nsenter --wd` would keep a folder of the old namespace,
    // which has no name in the new one, so one shell notes the folder's name and another goes back to it.
    const goBack = `/bin/sh -c 'cd "$0" && exec "$@"' "$PWD" "$@"`;
    return ['/bin/sh', '-c', `exec nsenter ${spaces.join(' ')} ${goBack}`, 'sh', ...command];
  }

  async dispose(): Promise<void> {
    if (this.keeper.connected) this.keeper.disconnect();
    await this.closed;
  }

  private ask<T>(request: Request): Promise<T> {
    if (this.ended) return Promise.reject(this.ended);
    const id = this.nextId++;
    return new Promise((resolve, reject) => {
      this.waiting.set(id, { resolve, reject });
      // A send fails only when the keeper is gone, and its end says why.
      this.keeper.send({ ...request, id }, () => {});
    });
  }
}
