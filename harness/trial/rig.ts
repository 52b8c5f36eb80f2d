import { setMaxListeners } from 'node:events';
import { rmSync } from 'node:fs';
import type { BrokerSession, CommonSettings } from '../brokers/broker.ts';
import type { Link } from '../faults/stage.ts';
import { Cleanup, settleAll } from '../runtime/cleanup.ts';
import type { Values } from '../scenario/placeholders.ts';
import type { Scenario } from '../scenario/schema.ts';
import { messageCount } from '../scenario/uses.ts';
import { withDeadline } from '../waiting.ts';
import { Consumers } from './clients/consumers.ts';
import { OwnProducer } from './clients/own-producer.ts';
import type { Seat } from './clients/seat.ts';
import { quietMs, type Habits } from './habits.ts';
import { makeIds, type Ids } from './ids.ts';
import type { BrokerSite, DependencySite, Lab } from './lab/lab.ts';
import { needsOfTrial } from './lab/needs.ts';
import type { Site } from './lab/site.ts';
import { Landing, type Templates } from './landing.ts';
import { compose } from './messages.ts';
import { ScenarioMistake } from './mistake.ts';
import type { Recorder } from './recorder.ts';
import { brokerTaps, seatCommand, seatHarnessProducer } from './seating.ts';
import { stageOf } from './stage.ts';
import { Client } from './steps/client.ts';
import { Gate } from './steps/gate.ts';
import { Hints } from './steps/hints.ts';
import { Schedule } from './steps/schedule.ts';
import type { Watching } from './steps/watcher.ts';
import { Workload } from './workload.ts';

/** Only what is the harness's is worth another try. */
type Blame = 'harness' | 'scenario' | 'stray' | 'interrupt';

export interface Venue {
  lab: Lab;
  brokerSite: BrokerSite;
  brokerSlots: number[];
  /** No other trial is on the broker. */
  brokerAlone: boolean;
  dependencySite: DependencySite;
  dependencySlots: number[];
}

/** Everything that one trial sets up on warm servers, and takes down again. */
export class Rig implements Venue, Watching {
  readonly lab!: Lab;
  readonly brokerSite!: BrokerSite;
  readonly brokerSlots!: number[];
  readonly brokerAlone!: boolean;
  readonly dependencySite!: DependencySite;
  readonly dependencySlots!: number[];
  readonly names: Values;
  readonly ids: Ids;
  readonly landing: Landing;
  readonly schedule: Schedule;
  readonly gate: Gate;
  readonly hints = new Hints();
  readonly stopped: AbortSignal;
  /** Each takes a last look for stray connections. */
  readonly guards: (() => Promise<void>)[] = [];
  /** Called as soon as the consumers are gone, or the next trial would have to make new sandboxes. */
  readonly sandboxReturns: (() => void)[] = [];
  // These are there once `open` has resolved.
  session!: BrokerSession;
  consumers!: Consumers;
  workload!: Workload;
  producerSeats!: Seat[];
  ownProducer: OwnProducer | undefined;
  /** Why the trial was broken off, and whose fault that is. */
  brokenOff: { reason: string; blame: Blame } | undefined;
  private readonly stop = new AbortController();
  private readonly cleanup = new Cleanup();
  private steps = 0;

  constructor(
    venue: Venue,
    readonly scenario: Scenario,
    readonly recorder: Recorder,
    readonly habits: Habits,
    templates: Templates,
  ) {
    Object.assign(this, venue);
    this.stopped = this.stop.signal;
    // Each publish that waits for the broker listens to it.
    setMaxListeners(0, this.stopped);
    this.names = { 'broker.source': scenario.broker.source!, 'broker.group': scenario.broker.group! };
    this.ids = makeIds(scenario.messages.id, messageCount(scenario));
    this.landing = new Landing(scenario, this.ids, venue.dependencySite.postgres, templates);
    this.schedule = new Schedule(scenario.faults ?? [], stageOf(this), recorder, (reason) => this.breakOff(reason));
    this.gate = new Gate(this.schedule, recorder.ledger);
  }

  get sites(): Site[] {
    return [this.brokerSite.site, this.dependencySite.site];
  }

  nextStepNumber(): number {
    return ++this.steps;
  }

  breakOff(reason: string, blame: Blame = 'harness'): void {
    if (this.brokenOff && blame !== 'stray') return;
    // Whatever fails once a server is gone fails for that reason.
    const death = blame === 'stray' ? undefined : this.sites.find((site) => site.death)?.death;
    this.brokenOff = death ? { reason: death, blame: 'harness' } : { reason, blame };
    this.recorder.record({ type: 'trouble', reason: this.brokenOff.reason });
    this.stop.abort();
  }

  readonly fail = (error: Error): void =>
    this.breakOff(error.message, error instanceof ScenarioMistake ? 'scenario' : 'harness');

  unsupported({ name }: Client, link: Link, reason: string): void {
    this.breakOff(`${name}, on its ${link} link: ${reason}`, 'scenario');
  }

  strayed(destination: string): void {
    const outcome = this.lab.isolated ? 'It was kept from getting there' : 'This system cannot prevent that';
    const remedy = 'Set the variable that it lacks in consumer.env, or list the address in consumer.allow';
    this.breakOff(
      `The consumer connected to ${destination}, which is not the harness. ${outcome}. ${remedy}.`,
      'stray',
    );
  }

  /** Clean-ups run last first. */
  defer(cleanUp: () => unknown): void {
    this.cleanup.defer(() => withDeadline(Promise.resolve().then(cleanUp), 30_000, 'no clean-up'));
  }

  /** Ready to start the consumers. `scratchFile` is a path that the trial may write and remove. */
  async open(scratchFile: string): Promise<void> {
    const { scenario, landing, recorder } = this;
    // Deferred first, so that they are closed when the seats and their connections are gone.
    this.defer(() => settleAll([landing.close(), this.session?.close()]));
    await landing.startServices(this.lab.runtime, recorder.ledger);
    const { replicas, slots } = needsOfTrial(scenario);
    const [session, fresh, producerSeat, ownSeat, ...seats] = await settleAll([
      this.openSession(),
      landing.createDatabase(),
      seatHarnessProducer(this, slots - 1),
      scenario.producer.command ? seatCommand(this, replicas, 'producer') : undefined,
      ...Array.from({ length: replicas }, (_, place) => seatCommand(this, place, 'broker')),
    ]);
    const fastForward = scenario.fastForward ?? !scenario.order;
    const around = {
      recorder,
      session,
      stopped: this.stopped,
      graceMs: scenario.consumer.grace,
      quietMs: quietMs(this.habits),
      fastForward,
    };
    this.consumers = new Consumers(scenario.consumer, seats, around);
    this.producerSeats = ownSeat ? [producerSeat, ownSeat] : [producerSeat];
    producerSeat.client = new Client('producer', 'producer');
    this.workload = this.openWorkload(slots - 1);
    this.ownProducer = ownSeat && new OwnProducer(scenario, ownSeat, scratchFile, around);
    this.defer(() => rmSync(scratchFile, { force: true }));
    if (!fresh) return;
    const { prepare } = scenario.consumer;
    // What it declares on the broker cannot be copied, so then it runs in every trial.
    if (!(prepare && (await this.consumers.prepare(prepare)))) await landing.keepAsTemplate();
  }

  async stopClients(): Promise<void> {
    await Promise.all([this.consumers.stop(), this.ownProducer?.supervisor.stop()]);
  }

  async lookForStrays(): Promise<void> {
    await Promise.all(this.guards.splice(0).map((lastLook) => lastLook()));
  }

  /** Call `stopClients` first. Where something cannot be taken down, the servers are not fit for another trial. */
  async close(): Promise<void> {
    const discard = (sites: Site[]): void => sites.forEach((site) => this.lab.warm.discard(site));
    this.stop.abort();
    discard(this.sites.filter(({ death }) => death));
    for (const giveBack of this.sandboxReturns.splice(0)) giveBack();
    await this.cleanup.run().catch(() => discard(this.sites));
  }

  private async openSession(): Promise<BrokerSession> {
    const { scenario, recorder } = this;
    const session = await this.brokerSite.admin.open(scenario.broker as CommonSettings, {
      findIds: this.ids.find,
      outputs: scenario.effects.flatMap(({ output }) => output?.to ?? []),
      exclusive: this.brokerAlone && !this.brokerSite.inhabited,
      note: (note, facts, ids) => recorder.record({ type: 'note', note, facts, ids }),
    });
    return (this.session = session);
  }

  private openWorkload(place: number): Workload {
    const { scenario, recorder, gate, stopped } = this;
    const { confirm, timeout } = scenario.producer;
    const producer = this.session.producer(brokerTaps(this, place), { confirm, timeoutMs: timeout });
    this.defer(() => producer.close());
    const seed = scenario.seed.each;
    return new Workload({
      scenario,
      producer,
      recorder,
      gate,
      stopped,
      quietMs: quietMs(this.habits),
      compose: (seq) => compose(scenario, this.ids, this.names, seq),
      seed: seed === undefined ? undefined : (message) => this.landing.seed(seed, message),
      faultInForce: () => this.schedule.inForce,
    });
  }
}
