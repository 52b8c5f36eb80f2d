import type { Held, Replica } from '../../faults/stage.ts';
import type { Scenario } from '../../scenario/schema.ts';
import { until } from '../../waiting.ts';
import { ScenarioMistake } from '../mistake.ts';
import { ClientProcess, SUCCESS, type Surroundings } from './process.ts';
import type { Seat } from './seat.ts';
import { Supervisor } from './supervisor.ts';

/** The replicas of the consumer under test, with those that faults may add. */
export class Consumers {
  private readonly replicas: Supervisor[];
  private started = 0;

  constructor(
    private readonly settings: Scenario['consumer'],
    readonly seats: Seat[],
    private readonly around: Surroundings,
  ) {
    this.replicas = seats.map(
      (seat, index) =>
        new Supervisor(
          (replica, start) =>
            new ClientProcess(
              { name: `consumer-${index + 1}.${start}`, role: 'consumer', replica },
              seat,
              settings,
              around,
            ),
        ),
    );
  }

  /** The latest process of each replica that is meant to be running. */
  get processes(): ClientProcess[] {
    return this.replicas.filter(({ active }) => active).map(({ process }) => process!);
  }

  /** Runs `consumer.prepare`, and says whether it used the broker. */
  async prepare(command: string): Promise<boolean> {
    const { settings, around } = this;
    const process = new ClientProcess(
      { name: 'prepare', role: 'consumer' },
      this.seats[0]!,
      { ...settings, command },
      around,
    );
    const inTime = await until(() => !process.alive, settings.startTimeout, around.stopped);
    await process.kill('tree', 'end');
    await process.leave();
    const status = await process.exited;
    if (!inTime)
      throw new ScenarioMistake(`consumer.prepare did not end within consumer.startTimeout. ${process.output}`);
    if (status !== SUCCESS) throw new ScenarioMistake(`consumer.prepare failed (${status}). ${process.output}`);
    return process.usedBroker;
  }

  /** Starts the scenario's replicas, and waits until the tap has seen each subscribe. */
  async start(): Promise<void> {
    const first = Array.from({ length: this.settings.replicas }, () => this.replicas[this.started++]!.start());
    const { startTimeout } = this.settings;
    // With a backlog, a fault at one replica's step can end another that is still starting.
    const failed = (): ClientProcess | undefined =>
      first.find(({ alive, hasSubscribed, endedBy }) => !alive && !hasSubscribed && !endedBy);
    const awaited = (): ClientProcess | undefined =>
      first.find(({ hasSubscribed, endedBy }) => !hasSubscribed && !endedBy);
    await until(() => !awaited() || failed() !== undefined, startTimeout, this.around.stopped);
    const late = failed() ?? awaited();
    if (!late) return this.around.session.caughtUp();
    if (!late.alive)
      throw new ScenarioMistake(`The consumer exited (${await late.exited}) before it subscribed. ${late.output}`);
    const inTime = `within ${startTimeout / 1000} s (consumer.startTimeout)`;
    const what = late.usedBroker
      ? `connected to the broker, but did not subscribe to the source ${inTime}. If its names are fixed, give them as broker.source and broker.group`
      : `did not connect to \${broker.url} ${inTime}`;
    throw new ScenarioMistake(`The consumer ${what}. ${late.output}`);
  }

  async add(): Promise<Replica> {
    const replica = this.replicas[this.started++]!;
    replica.start();
    const subscribed = await until(
      () => replica.process!.hasSubscribed,
      this.settings.startTimeout,
      this.around.stopped,
    );
    if (!subscribed) throw new Error(`the added replica did not subscribe. ${replica.process!.output}`);
    return replica;
  }

  pick(number: number | undefined, held?: Held): Replica {
    const replica = number ? this.replicas[number - 1] : (held?.replica ?? this.replicas.find(({ active }) => active));
    if (!replica) throw new Error('no replica is running');
    return replica;
  }

  /** A deploy of every replica, which brings out what they have left unacknowledged. */
  async restart(): Promise<void> {
    await Promise.all(this.processes.map((process) => process.terminate('tree', undefined, 'restart')));
  }

  async stop(): Promise<void> {
    await Promise.all(this.replicas.map((replica) => replica.stop()));
  }
}
