import type { Server } from 'node:net';
import type { ProcessTree } from './process-tree.ts';
import type { Command } from './service.ts';

/** Where one client process lives: the harness's own network, or a sandbox that holds nothing but its taps. */
export interface Network {
  /** Listens on 127.0.0.1 as the client sees it. The harness accepts the connections, and closes the server. */
  listen(port: number): Promise<Server>;
  /** The command that runs `command` in there, as the same process (no fork in between) and the same user. */
  enter(command: Command): Command;
}

/** Where a consumer that is a container image lives. */
export interface ImageNetwork extends Pick<Network, 'listen'> {
  /** Runs a new container of the image: a shell script in it, or else its own entry point. */
  start(script: string | undefined, env: Record<string, string>, onOutput: (line: string) => void): ProcessTree;
}

export interface SandboxRules {
  /** `host:port`, a host alone for any port, or the path of a Unix socket: what the client may reach outside. */
  allow: string[];
  /** The processes that run in it, for systems on which they can only be watched. */
  pids(): number[];
  /** Told where the client tried to connect, when that was neither a tap, nor itself, nor allowed. */
  onStray(destination: string): void;
}

/** A network for one consumer at a time. It is kept for many trials, since making one takes a while. */
export interface Sandbox extends Network {
  /** False where the system has no network namespaces: strays are then noticed, not prevented, and ports are shared. */
  readonly isolated: boolean;
  /** Set where it is not isolated: what the system said. */
  readonly whyNotIsolated?: string;
  /** Applies the rules until the returned function is called, which takes a last look for strays first. */
  guard(rules: SandboxRules): Promise<() => Promise<void>>;
  dispose(): Promise<void>;
}
