import { realpathSync } from 'node:fs';
import { isIPv6, SocketAddress } from 'node:net';
import { hostname } from 'node:os';
import type { Address } from '../service.ts';

/** One spelling for each host: lower case, with no brackets, no final dot, and IPv4 not dressed as IPv6. */
export function plainHost(host: string): string {
  const bare = host.toLowerCase().replace(/^\[|[\].]$/g, '');
  if (!isIPv6(bare)) return bare;
  return new SocketAddress({ address: bare, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}

export function isThisMachine(host: string): boolean {
  return ['127.0.0.1', '::1', 'localhost', plainHost(hostname())].includes(host);
}

export function formatAddress({ host, port }: Address): string {
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

export interface AllowedHost {
  host: string;
  /** Undefined for any port. */
  port: number | undefined;
}

/** What a consumer may reach outside its sandbox. */
export class AllowList {
  readonly hosts: AllowedHost[];
  private readonly paths: string[];

  constructor(entries: string[]) {
    this.paths = entries.filter((entry) => entry.startsWith('/'));
    this.hosts = entries.filter((entry) => !entry.startsWith('/')).map(parseHost);
  }

  hasHost(host: string): boolean {
    return this.hosts.some((entry) => entry.host === host);
  }

  find({ host, port }: Address): AllowedHost | undefined {
    return this.hosts.find(
      (entry) =>
        (entry.port ?? port) === port && (entry.host === host || (isThisMachine(entry.host) && isThisMachine(host))),
    );
  }

  hasSocket(realPath: string): boolean {
    return this.paths.some((path) => realPathOf(path) === realPath);
  }
}

/** Undefined if there is no such file, or none that this user can reach. */
export function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

function parseHost(entry: string): AllowedHost {
  const [, host = entry, port] = (isIPv6(entry) ? null : /^(.+):(\d+)$/.exec(entry)) ?? [];
  return { host: plainHost(host), port: port === undefined ? undefined : Number(port) };
}
