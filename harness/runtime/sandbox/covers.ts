import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import type { Server, Socket } from 'node:net';
import { homedir, hostname } from 'node:os';
import { realPathOf } from './destination.ts';
import type { Namespace } from './namespace.ts';

/** What makes every look-up of a name go to the sandbox's own DNS server. */
const resolverFiles: Record<string, () => string> = {
  '/etc/resolv.conf': () => 'nameserver 127.0.0.1\n',
  '/etc/hosts': () => `127.0.0.1 localhost ${hostname()}\n`,
  '/etc/nsswitch.conf': () => readFileSync('/etc/nsswitch.conf', 'utf8').replace(/^hosts:.*/m, 'hosts: files dns'),
  '/var/run/nscd/socket': () => '',
};

const serverSocket = /\/\.s\.PGSQL\.\d+$|(mysql|maria|redis|valkey|mongo|docker|podman)[^/]*(\/[^/]*)?\.sock$/;
const usualFolders = ['postgresql', 'mysqld', 'redis', 'valkey', 'podman'].map((name) => `/var/run/${name}`);
const usualSockets = [
  '/tmp/.s.PGSQL.5432',
  '/tmp/mysql.sock',
  '/tmp/redis.sock',
  '/var/lib/mysql/mysql.sock',
  '/var/run/docker.sock',
  `/run/user/${process.getuid?.()}/docker.sock`,
  `${homedir()}/.docker/desktop/docker.sock`,
];

/**
 * The host's files that a sandbox sees others in place of. A Unix socket is reached by its path, from any network
 * namespace, and libpq goes to one when it is given no host. So each server's socket is covered with a decoy.
 */
export class Covers {
  private readonly decoys = new Map<string, Server>();

  constructor(
    private readonly namespace: Namespace,
    private readonly onConnection: (path: string, client: Socket) => void,
  ) {}

  /** Covers what is bare: what is new, and what the host has replaced, since that takes the cover off. */
  async renew(): Promise<void> {
    for (const [file, text] of Object.entries(resolverFiles)) {
      const path = realPathOf(file);
      if (path && this.isBare(path)) await this.namespace.coverWithText(path, text());
    }
    const sockets = findServerSockets();
    for (const path of this.decoys.keys()) if (!sockets.has(path) || this.isBare(path)) this.closeDecoy(path);
    for (const path of sockets) if (this.isBare(path)) await this.addDecoy(path);
  }

  close(): void {
    for (const path of this.decoys.keys()) this.closeDecoy(path);
  }

  private async addDecoy(path: string): Promise<void> {
    try {
      const decoy = await this.namespace.coverWithSocket(path);
      decoy.on('connection', (client) => this.onConnection(path, client));
      this.decoys.set(path, decoy);
    } catch (error) {
      // Unless its server has just stopped.
      if (existsSync(path)) throw error;
    }
  }

  private closeDecoy(path: string): void {
    this.decoys.get(path)?.close();
    this.decoys.delete(path);
  }

  private isBare(path: string): boolean {
    const [outside, inside] = [path, `${this.namespace.proc}/root${path}`].map((file) =>
      statSync(file, { throwIfNoEntry: false, bigint: true }),
    );
    return outside !== undefined && outside.dev === inside?.dev && outside.ino === inside.ino;
  }
}

/** The kernel lists only the sockets made in the harness's network namespace, hence the usual places as well. */
function findServerSockets(): Set<string> {
  const bound = readFileSync('/proc/net/unix', 'utf8').match(/(?<=\d )\/.*/g) ?? [];
  const paths = new Set([...bound, ...usualFolders.flatMap(filesIn), ...usualSockets]);
  return new Set(
    [...paths]
      .filter((path) => serverSocket.test(path))
      .flatMap((path) => realPathOf(path) ?? [])
      .filter((path) => statSync(path, { throwIfNoEntry: false })?.isSocket()),
  );
}

function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => `${folder}/${name}`);
  } catch {
    return [];
  }
}
