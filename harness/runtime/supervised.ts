// A service's life, which is the same under every runtime: start and wait until ready, stop, notice a death.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Disk } from './disk.ts';
import { LastLines } from './output.ts';
import type { RunningService, StopMode } from './runtime.ts';
import type { Address, Command, Place, Service } from './service.ts';

/** One run of a server, from its start to its end. */
export interface Launch {
  /** How it ended, once all of it has and its output is read. */
  ended: Promise<string>;
  /** In place of the ready line, for a server that was running before anybody read its output. */
  ready?: Promise<void>;
  signal(signal: NodeJS.Signals): Promise<void>;
  kill(): Promise<void>;
  pause(): Promise<void>;
  resume(): Promise<void>;
  /** Lets go of it for good, in the quickest way that leaves nothing behind. */
  dispose(): Promise<void>;
}

/** What a runtime has set up for one service: its files, its formatted data and a way to run it. */
export interface Host {
  place: Place;
  /** Where the data is, for a service that `losesPower`. */
  disk?: Disk;
  launch(onOutput: (line: string) => void): Promise<Launch>;
  exec(command: Command): Promise<string>;
}

const READY_WITHIN_MS = 180_000;
const GRACE_MS = 60_000;
const PROBE_EVERY_MS = 5;

export class Supervised implements RunningService {
  died: string | undefined;
  readonly place: Place;
  private launch: Launch | undefined;
  /** The newest launch, also while it is starting or stopping. */
  private newest: Promise<Launch> | undefined;
  private retired = false;
  private paused = false;
  /** Faults overlap, so each change waits for the one before it. */
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(
    readonly service: Service,
    private readonly host: Host,
  ) {
    this.place = host.place;
  }

  address(port: string): Address {
    if (!this.service.published.includes(port)) throw new Error(`${this.service.name} does not publish "${port}"`);
    return { host: '127.0.0.1', port: this.place.port(port) };
  }

  start(): Promise<void> {
    return this.change(async () => {
      if (!this.launch) await this.launchUntilReady();
    });
  }

  stop(mode: StopMode): Promise<void> {
    return this.change(async () => {
      const { disk } = this.host;
      if (mode === 'power-loss' && !disk) throw new Error(`${this.service.name} was not started to lose power`);
      const { launch } = this;
      this.launch = undefined;
      if (launch && mode === 'graceful') {
        if (this.paused) await launch.resume();
        await launch.signal(this.service.stopSignal ?? 'SIGTERM');
        await Promise.race([launch.ended, sleep(GRACE_MS, undefined, { ref: false })]);
      }
      await launch?.kill();
      if (mode === 'power-loss') await disk?.cutPower();
    });
  }

  pause(): Promise<void> {
    return this.change(async () => {
      if (!this.launch) throw new Error(`${this.service.name} cannot be paused: it is not running`);
      if (!this.paused) await this.launch.pause();
      this.paused = true;
    });
  }

  resume(): Promise<void> {
    return this.change(async () => {
      if (this.paused) await this.launch?.resume();
      this.paused = false;
    });
  }

  async syncDisk(): Promise<void> {
    await this.host.disk?.sync();
  }

  exec(command: Command): Promise<string> {
    return this.host.exec(command);
  }

  /** Ends it for good, cutting short a start or a stop that is under way. */
  async retire(): Promise<void> {
    this.retired = true;
    this.launch = undefined;
    await (await this.newest?.catch(() => undefined))?.dispose();
    await this.lastChange;
  }

  private change(act: () => Promise<void>): Promise<void> {
    const done = this.lastChange.then(() => {
      if (this.retired) throw new Error(`${this.service.name} has been disposed of`);
      return act();
    });
    this.lastChange = done.catch(() => {});
    return done;
  }

  private async launchUntilReady(): Promise<void> {
    const { name, ready } = this.service;
    const output = new LastLines(30);
    let sayReady: (() => void) | undefined;
    const saidReady = new Promise<void>((resolve) => (sayReady = resolve));
    this.newest = this.host.launch((line) => {
      output.add(line);
      if (!sayReady || !ready.test(line)) return;
      sayReady();
      sayReady = undefined;
    });
    const launch = await this.newest;
    const waiting = new AbortController();
    const failure = await Promise.race([
      (launch.ready ?? saidReady).then(() => this.probeUntilItAnswers(waiting.signal)),
      launch.ended.then((how) => `ended before it was ready (${how})`),
      sleep(READY_WITHIN_MS, `was not ready after ${READY_WITHIN_MS / 1000} s`, { signal: waiting.signal }),
    ]).finally(() => waiting.abort());
    if (failure) {
      await launch.kill();
      throw new Error(`${name} ${failure}:\n${output.text()}`);
    }
    this.launch = launch;
    this.paused = false;
    this.died = undefined;
    void launch.ended.then((how) => {
      if (this.launch !== launch) return;
      this.launch = undefined;
      this.died = `${name} ended by itself (${how}):\n${output.text()}`;
    });
  }

  private async probeUntilItAnswers(signal: AbortSignal): Promise<undefined> {
    const { probe } = this.service;
    while (probe && !(await probe((port) => this.address(port)))) await sleep(PROBE_EVERY_MS, undefined, { signal });
  }
}
