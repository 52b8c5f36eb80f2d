import { setImmediate as nextTurn } from 'node:timers/promises';
import type { BrokerSession } from '../../brokers/broker.ts';
import type { Replica, Worker } from '../../faults/stage.ts';
import type { ProcessEvent } from '../../history/events.ts';
import type { Aim, ProcessTree } from '../../runtime/process-tree.ts';
import { until, within } from '../../waiting.ts';
import type { Connection } from '../../wire/connection.ts';
import type { Recorder } from '../recorder.ts';
import { Client } from '../steps/client.ts';
import { startClient, type Launch } from './launch.ts';
import type { Seat } from './seat.ts';

export interface Surroundings {
  recorder: Recorder;
  session: BrokerSession;
  stopped: AbortSignal;
  graceMs: number;
  quietMs: number;
  fastForward: boolean;
}

export const SUCCESS = 'code 0';

const TAIL_LINES = 30;
/** A process that computes without end, or waits for a lock, never settles. */
const SETTLE_MS = { running: 1500, unanswered: 300 };

/** One start of a user's command. */
export class ClientProcess extends Client implements Worker {
  /** Its exit status, once every process of it is gone. */
  readonly exited: Promise<string>;
  endedBy: ProcessEvent['endedBy'];
  private readonly tree: ProcessTree;
  private readonly tail: string[] = [];
  /** A signal takes a while to reach a container. */
  private signalled: Promise<unknown> | undefined;

  constructor(
    identity: { name: string; role: Client['role']; replica?: Replica },
    seat: Seat,
    launch: Launch & { onLine?: (line: string) => void },
    private readonly around: Surroundings,
  ) {
    super(identity.name, identity.role, identity.replica);
    seat.client = this;
    around.recorder.record({ type: 'process', by: this.name, state: 'started' });
    this.tree = startClient(seat.network, launch, seat.values(), (line) => {
      if (this.tail.push(line) > TAIL_LINES) this.tail.shift();
      around.recorder.log(this.name, line);
      launch.onLine?.(line);
    });
    this.exited = this.watch();
  }

  /** The end of what it printed, to go after a sentence. */
  get output(): string {
    return this.tail.length ? `Its output:\n${this.tail.join('\n')}` : 'It printed nothing.';
  }

  override pids(): number[] {
    return this.alive ? this.tree.pids() : [];
  }

  async signal(signal: NodeJS.Signals, aim: Aim): Promise<void> {
    const sent = Promise.resolve(this.alive && this.tree.signal(signal, aim));
    this.signalled = sent.catch(() => false);
    if (!(await sent) && aim === 'child') throw new Error(`${this.name} has no child process`);
  }

  override async settle(): Promise<void> {
    await this.signalled;
    const began = performance.now();
    let [idleLooks, lastLook] = [0, began];
    await until(() => {
      const busy = this.alive && this.tree.busy();
      const waiting = this.unanswered.size > 0 && lastLook - began < SETTLE_MS.unanswered;
      idleLooks = busy || waiting || this.lastStepAt > lastLook ? 0 : idleLooks + 1;
      lastLook = performance.now();
      // Where the system does not tell whether it is running, only a longer silence does.
      return !this.alive || idleLooks >= (busy === undefined ? 25 : 4);
    }, SETTLE_MS.running);
    await this.letBrokerCatchUp();
  }

  async finishWork(): Promise<void> {
    const began = performance.now();
    const { quietMs, stopped } = this.around;
    await until(
      () => !this.alive || performance.now() - Math.max(began, this.lastStepAt) > quietMs,
      20 * quietMs + 5000,
      stopped,
    );
    await this.settle();
  }

  async kill(aim: Aim, endedBy: ProcessEvent['endedBy'] = 'fault'): Promise<void> {
    if (!this.alive) return;
    if (aim === 'child') return this.signal('SIGKILL', aim);
    this.endedBy ??= endedBy;
    if (aim === 'main') {
      // Its children are left running, as under a supervisor that watches one process.
      await this.tree.signal('SIGKILL', aim);
      await within(this.exited, this.around.graceMs);
    }
    await this.tree.kill();
    await this.exited;
  }

  async terminate(aim: Aim, graceMs = this.around.graceMs, endedBy: ProcessEvent['endedBy'] = 'fault'): Promise<void> {
    if (aim === 'child') return this.signal('SIGTERM', aim);
    this.endedBy ??= endedBy;
    await this.signal('SIGTERM', aim);
    await until(() => !this.alive, graceMs, this.around.stopped);
    await this.kill('tree');
  }

  async sever(): Promise<() => void> {
    const connections = this.connectionsOn('broker');
    for (const connection of connections) connection.sever();
    await this.handBack(connections);
    return () => connections.forEach((connection) => connection.close());
  }

  /** After its exit: lets what it had sent reach the servers, then has the broker give up on it. */
  async leave(): Promise<void> {
    await nextTurn();
    const connections = [...this.connections.keys()];
    // A job that has finished may have left more in its sockets than one turn reads, which the system would still send.
    if (!this.endedBy && (await this.exited) === SUCCESS)
      await within(Promise.all(connections.map(({ ended }) => ended)), 1000);
    for (const connection of connections) connection.close();
    await this.handBack(connections);
  }

  private async handBack(connections: Connection[]): Promise<void> {
    const { session, recorder, fastForward } = this.around;
    await within(Promise.all(connections.map(({ ended }) => ended)), 1000);
    if (!fastForward || this.endedBy === 'end') return;
    // With the broker down there is nobody to tell. Its own timers then run, which costs only time.
    const facts = await session.fastForward?.(this.name).catch(() => undefined);
    if (facts) recorder.record({ type: 'note', note: 'fast-forward', by: this.name, facts });
  }

  private async letBrokerCatchUp(): Promise<void> {
    if (!this.aheadOfBroker) return;
    this.aheadOfBroker = false;
    await within(
      this.around.session.caughtUp().catch(() => undefined),
      2000,
    );
  }

  private async watch(): Promise<string> {
    const status = await this.tree.exited;
    // A wrapper may return while the service runs on, or die of a SIGTERM that the service is still handling.
    if (status === SUCCESS || this.endedBy !== undefined) await this.tree.gone();
    await this.tree.kill();
    this.alive = false;
    this.around.recorder.record({ type: 'process', by: this.name, state: 'exited', status, endedBy: this.endedBy });
    return status;
  }
}
