import type { Address, Command, Place, Service } from './service.ts';

export type RuntimeKind = 'native' | 'containers';
export type Ability = 'power-loss' | 'memory-limit';

/** `power-loss` is SIGKILL, and what had not been synced to the disk is gone. */
export type StopMode = 'graceful' | 'kill' | 'power-loss';

export interface RunningService {
  readonly service: Service;
  readonly place: Place;
  /** How the harness reaches one of its published ports. */
  address(port: string): Address;
  /** Keeps its data and its ports. */
  stop(mode: StopMode): Promise<void>;
  /** Starts it again, and waits until it is ready. */
  start(): Promise<void>;
  /** Ends it for good. One that was only borrowed is let go. */
  retire(): Promise<void>;
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** Writes everything to the disk, so that a power loss takes only what comes later. */
  syncDisk(): Promise<void>;
  /** Runs a command beside the server, with its environment. Gives its output, and throws if it fails. */
  exec(command: Command): Promise<string>;
  /** Set when it has ended without being told to: why, with its last output. `start` clears it. */
  readonly died: string | undefined;
}

/** Services that reach each other. */
export interface ServiceGroup {
  /** In the order in which they were asked for. */
  readonly services: RunningService[];
  /** Removes the processes or containers, and their data. */
  dispose(): Promise<void>;
}

export interface Runtime {
  readonly kind: RuntimeKind;
  /** Installs or pulls what is missing, starts all side by side, and waits until each is ready. */
  start(services: Service[]): Promise<ServiceGroup>;
  /** What a service that `reachesHarness` calls this machine's loopback. */
  harnessHost(): Promise<string>;
  /** Why this machine cannot do it, or undefined if it can. */
  lacks(ability: Ability): Promise<string | undefined>;
  /** Disposes of every group that is left. */
  dispose(): Promise<void>;
}

export interface RuntimeOptions {
  runtime: RuntimeKind | 'auto';
  /** Told of slow work, such as an install. */
  onProgress?: (line: string) => void;
}
