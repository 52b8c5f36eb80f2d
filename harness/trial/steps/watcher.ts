import type { Link } from '../../faults/stage.ts';
import type { Connection, Passage, Watcher } from '../../wire/connection.ts';
import type { Direction, Sighting, Step } from '../../wire/protocol.ts';
import type { Recorder } from '../recorder.ts';
import type { Client, SeenStep } from './client.ts';
import type { Crossing, Gate } from './gate.ts';
import type { Hints } from './hints.ts';

export interface Watching {
  recorder: Recorder;
  gate: Gate;
  hints: Hints;
  nextStepNumber(): number;
  /** The client's steps cannot be seen, so nothing can be said of it. */
  unsupported(client: Client, link: Link, reason: string): void;
}

/** Turns what the tap sees on one connection into the history's steps, and lets the gate hold them. */
export class StepWatcher implements Watcher {
  private readonly open = new Map<Step, SeenStep>();

  constructor(
    private readonly client: Client,
    private readonly link: Link,
    private readonly trial: Watching,
  ) {}

  admit(connection: Connection, direction: Direction, sightings: readonly Sighting[]): Passage | Promise<Passage> {
    const crossings = this.take(connection, sightings);
    const held = connection.reaches(direction) ? this.trial.gate.hold(crossings, direction) : undefined;
    if (!held) return this.conclude(connection, direction, crossings, 'pass');
    return held.then((passage) => this.conclude(connection, direction, crossings, passage));
  }

  ended(connection: Connection, sightings: readonly Sighting[]): void {
    // A client that is killed in its handshake looks like one that walks away from it.
    if (this.client.alive) this.take(connection, sightings);
    for (const step of this.open.values()) {
      this.client.unanswered.delete(step);
      this.trial.gate.release(step);
    }
    this.client.subscriptions.delete(connection);
  }

  private take(connection: Connection, sightings: readonly Sighting[]): Crossing[] {
    const { client, link, trial } = this;
    const crossings: Crossing[] = [];
    for (const sighting of sightings) {
      if (sighting.saw === 'step') {
        // A consumer may claim what another has left before it asks for anything new.
        if (sighting.step.kind === 'deliver' && !client.hasSubscribed) this.subscribed(connection);
        crossings.push({ step: this.see(sighting.step), part: 'request' });
      } else if (sighting.saw === 'reply') {
        const step = this.open.get(sighting.step);
        if (!step) continue;
        this.open.delete(sighting.step);
        client.unanswered.delete(step);
        crossings.push({ step, part: 'reply', error: sighting.error });
      } else if (sighting.saw === 'subscribed') this.subscribed(connection);
      else if (sighting.saw === 'note') {
        if (sighting.facts?.hint) trial.hints.add(link, String(sighting.facts.hint));
        trial.recorder.record({
          type: 'note',
          note: sighting.note,
          by: client.name,
          ids: sighting.ids,
          facts: sighting.facts,
        });
      } else trial.unsupported(client, link, sighting.reason);
    }
    return crossings;
  }

  private subscribed(connection: Connection): void {
    const { client, link, trial } = this;
    if (!client.hasSubscribed) trial.recorder.record({ type: 'process', by: client.name, state: 'subscribed' });
    client.hasSubscribed = true;
    trial.hints.worked(link);
    client.subscriptions.add(connection);
  }

  private see(wire: Step): SeenStep {
    const { client, link, trial } = this;
    const kind = wire.kind === 'publish' && client.role === 'consumer' ? 'output' : wire.kind;
    const { ids, inferred } = client.attribution.attribute(wire);
    const step: SeenStep = { number: trial.nextStepNumber(), kind, ids, inferred, wire, link, client };
    if (wire.answered) this.open.set(wire, step);
    trial.hints.worked(link);
    if (ids.length > 0) trial.hints.handled(link);
    trial.gate.notice(step);
    return step;
  }

  private conclude(connection: Connection, direction: Direction, crossings: Crossing[], passage: Passage): Passage {
    const { client, trial } = this;
    const arrives = passage === 'pass' && connection.reaches(direction) && (direction === 'up' || client.alive);
    const withheld = arrives ? undefined : true;
    for (const crossing of crossings) {
      const { step, part, error } = crossing;
      const { number, kind, ids, wire } = step;
      const certain = ids.length > 0 && !step.inferred;
      if (certain) client.lastStepAt = performance.now();
      if (part === 'request') {
        const [inferred, commits] = [step.inferred || undefined, wire.commits || undefined];
        const { label, facts } = wire;
        trial.recorder.record({
          type: 'step',
          step: number,
          kind,
          by: client.name,
          label,
          ids,
          inferred,
          commits,
          withheld,
          facts,
        });
        if (arrives && certain && this.open.has(wire)) client.unanswered.add(step);
        if (arrives && direction === 'up' && !wire.answered) client.aheadOfBroker = true;
      } else if (error !== undefined || withheld)
        trial.recorder.record({ type: 'reply', step: number, error, withheld });
      if (arrives) trial.gate.passed(crossing, direction);
      else trial.gate.release(step);
    }
    return passage;
  }
}
