// How a server is described: once, for both runtimes.

/** How the native runtime installs a program. Each ends up in one folder of the per-user cache. */
export type Recipe =
  | { conda: string[] }
  /** A main package with its version, built into `bin/`. */
  | { go: string }
  /** Artifacts, copied with their dependencies into `libs/`. `bin/java` runs them. */
  | { maven: string[] };

export interface Program {
  name: string;
  version: string;
  /** The official image, and the user that its server runs as. */
  image: string;
  imageUser?: string;
  recipe: Recipe;
  /** Executables and folders by name: where each is in the image, and within the native install. */
  paths: Record<string, { image: string; native: string }>;
  /** Where the image keeps its data. */
  imageData: string;
  refusesRoot?: boolean;
}

export interface Address {
  host: string;
  port: number;
}

/** Where a service finds itself, which is all that differs between the runtimes. */
export interface Place {
  /** One of the program's `paths`. */
  path(name: string): string;
  /** Private and writable. It outlives a restart. */
  dataDir: string;
  /** Where the plan's `files` are put. */
  configDir: string;
  /** A password that the services of its group share, and nobody else knows. */
  secret: string;
  /** The address to listen on. */
  bindHost: string;
  /** The number of one of its ports. It never changes, and a published port has the same one on 127.0.0.1. */
  port(name: string): number;
  /** How it reaches a service of its group, itself included. */
  addressOf(service: string, port: string): Address;
}

export type Command = [executable: string, ...args: string[]];

export interface Plan {
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** Run once on the empty data folder, before the first start. */
  format?: Command;
  command: Command;
}

export interface Service {
  /** Unique in its group. */
  name: string;
  program: Program;
  ports: string[];
  /** The ports that the harness itself connects to. */
  published: string[];
  plan(place: Place): Plan;
  /** A line of its output that says that it takes connections. */
  ready: RegExp;
  /** For a server that prints that line too early: whether it answers. Asked until it does. */
  probe?: (address: (port: string) => Address) => Promise<boolean>;
  /** For compose/: succeeds in its image once it is ready. Default: bash connects to its first published port. */
  healthCheck?: (place: Place) => Command;
  /** Set if what `format` writes depends only on its words and the files that they name, so that a copy will do. */
  formatIsPortable?: boolean;
  /** The signal for a graceful stop. Default: SIGTERM. */
  stopSignal?: NodeJS.Signals;
  /** Ends it at once when it is disposed of, for a server that leaks something outside its folder on SIGKILL. */
  quitSignal?: NodeJS.Signals;
  /** Keeps the data folder on a disk whose power can be cut. Needs the `power-loss` ability. */
  losesPower?: boolean;
  /** It connects to the harness's loopback, by `Runtime.harnessHost`. Of its group it reaches only the published ports. */
  reachesHarness?: boolean;
  /** In bytes. Needs the `memory-limit` ability. */
  memoryLimit?: number;
}
