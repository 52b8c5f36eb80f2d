import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Held } from '../../faults/stage.ts';
import type { Passage } from '../../wire/connection.ts';
import type { Direction } from '../../wire/protocol.ts';
import type { Ledger } from '../ledger.ts';
import type { SeenStep } from './client.ts';
import type { Schedule, Scheduled } from './schedule.ts';
import { momentOf, names, type Moment } from './trigger.ts';

/** A step's frame, or its reply's. */
export interface Crossing {
  step: SeenStep;
  part: 'request' | 'reply';
  error?: string;
}

/** Decides which frames wait, and has the faults strike while they do. */
export class Gate {
  /** While set, deliveries wait for it, so that they arrive together. */
  deliveriesWaitFor: Promise<unknown> | undefined;
  private readonly candidates = new WeakMap<SeenStep, Scheduled[]>();
  /**
   * A step with no reply to withhold does not stop its consumer. So from such a step until its fault has struck, the
   * consumer's further steps for that message wait.
   */
  private readonly freezes = new Map<SeenStep, { over: Promise<void>; end(): void }>();

  constructor(
    private readonly schedule: Schedule,
    private readonly ledger: Ledger,
  ) {}

  /** Called once for each step, when it is first seen. */
  notice(step: SeenStep): void {
    const named = { kind: step.kind, label: step.wire.label, commits: step.wire.commits };
    for (const fault of this.schedule.faults) {
      if (
        fault.state === 'over' ||
        fault.state === 'missed' ||
        !names(fault.settings, named) ||
        !this.concerns(fault, step)
      )
        continue;
      if (++fault.matches >= (fault.settings.nth ?? 1))
        this.candidates.set(step, [...(this.candidates.get(step) ?? []), fault]);
    }
  }

  /** Undefined for a frame that may pass at once. */
  hold(crossings: Crossing[], direction: Direction): Promise<Passage> | undefined {
    const waits = crossings.some(
      ({ step, part }) =>
        this.due(step, part) !== undefined ||
        (part === 'request' && (this.obstacle(step) !== undefined || this.mayHaveOvertakenAck(step))),
    );
    return waits ? this.wait(crossings, direction) : undefined;
  }

  /** Called when the frame is being passed on. */
  passed({ step, part }: Crossing, direction: Direction): void {
    const moment = `${part}-passed` as const;
    const fault = this.due(step, moment);
    // An ack that is not awaited stops nobody either, although it has a reply.
    if (fault ?? (part === 'request' && step.kind === 'ack' && this.due(step, 'reply'))) this.freeze(step);
    if (fault) void this.strikeAll(step, moment, direction, nextTurn()).then(() => this.release(step));
    else if (part === 'reply') this.release(step);
  }

  /** Nothing more will come of this step. */
  release(step: SeenStep): void {
    this.freezes.get(step)?.end();
    this.freezes.delete(step);
  }

  private async wait(crossings: Crossing[], direction: Direction): Promise<Passage> {
    for (const { step, part, error } of crossings) {
      if (part === 'request') {
        if (this.mayHaveOvertakenAck(step)) await step.client.settle();
        for (let obstacle; (obstacle = this.obstacle(step));) await obstacle;
      }
      if (!step.client.alive) return 'close';
      const tookNoEffect = error !== undefined && (step.kind === 'ack' || step.wire.commits);
      const passage = tookNoEffect ? 'pass' : await this.strikeAll(step, part, direction);
      if (passage !== 'pass') return passage;
    }
    return crossings[0]?.step.client.alive ? 'pass' : 'close';
  }

  /** Faults at one step strike in the schedule's order. Those that come too late stay armed for the next such step. */
  private async strikeAll(
    step: SeenStep,
    moment: Moment,
    direction: Direction,
    written?: Promise<void>,
  ): Promise<Passage> {
    const { client, link, ids } = step;
    for (let fault; (fault = this.due(step, moment));) {
      fault.state = 'active';
      await written;
      // What it has already sent elsewhere must get through first, or an early ack would stay hidden.
      await client.settle();
      if (!client.alive) {
        fault.state = 'armed';
        return 'close';
      }
      const { before, message } = fault.settings;
      const messageId = ids.find((id) => this.ledger.entries.get(id)?.seq === message) ?? ids[0];
      const held: Held = {
        when: before ? 'before' : 'after',
        messageId,
        link,
        direction,
        replica: client.replica,
        passage: 'pass',
      };
      await this.schedule.fire(fault, { held, step });
      if (held.passage !== 'pass') return held.passage;
    }
    return 'pass';
  }

  private concerns({ settings }: Scheduled, step: SeenStep): boolean {
    if (step.client.role !== (settings.by ?? (step.kind === 'publish' ? 'producer' : 'consumer'))) return false;
    return step.ids.some((id) => {
      const entry = this.ledger.entries.get(id);
      return entry && !entry.probe && entry.seq === (settings.message ?? entry.seq);
    });
  }

  private due(step: SeenStep, moment: Moment): Scheduled | undefined {
    return this.candidates
      .get(step)
      ?.find(({ state, settings }) => state === 'armed' && momentOf(settings, step.wire.answered) === moment);
  }

  private obstacle(step: SeenStep): Promise<unknown> | undefined {
    if (step.kind === 'deliver') return this.deliveriesWaitFor;
    for (const [frozen, { over }] of this.freezes) {
      if (frozen.client === step.client && frozen.ids.some((id) => step.ids.includes(id))) return over;
    }
    return undefined;
  }

  /** Clients buffer: an ack that the code issued first can reach the wire after the statement that followed it. */
  private mayHaveOvertakenAck(step: SeenStep): boolean {
    if (step.link === 'broker' || step.link === 'producer') return false;
    return this.schedule.faults.some(
      (fault) => fault.state === 'armed' && fault.settings.after === 'ack' && this.concerns(fault, step),
    );
  }

  private freeze(step: SeenStep): void {
    if (this.freezes.has(step) || !step.client.replica) return;
    let end!: () => void;
    this.freezes.set(step, { over: new Promise((resolve) => (end = resolve)), end });
  }
}
