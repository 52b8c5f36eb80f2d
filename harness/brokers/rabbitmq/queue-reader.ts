// Reads queues without using them up: it holds the messages unacknowledged, and they go back when it closes.
import type { Channel, Message } from 'amqplib';
import { poll } from '../../waiting.ts';
import type { FindIds } from '../../wire/protocol.ts';
import type { Cluster } from './cluster.ts';
import type { Route } from './traffic.ts';

export type Death = { reason: string; from?: string; count?: number };

export interface Found {
  queue: string;
  ids: string[];
  route: Route;
  /** The latest entry of `x-death`, if the broker has dead-lettered it. */
  death?: Death;
}

interface Reading {
  channel: Channel;
  held: Found[];
  broken: boolean;
}

/** A quorum queue takes no prefetch above 65,535. Past this many, messages are acknowledged and only remembered. */
const MAX_HELD = 60_000;
const PATIENCE_MS = 20_000;

export class QueueReader {
  private readonly readings = new Map<string, Reading>();
  private readonly usedUp = new Map<string, Found[]>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly cluster: Cluster,
    private readonly findIds: FindIds,
  ) {}

  /**
   * All that the queues hold, each in order. It returns once the broker counts nothing in them but what this reader
   * holds, so what a dead consumer had is requeued and included.
   */
  read(queues: string[]): Promise<Found[]> {
    const reading = this.turn.then(() => this.readAll(queues));
    this.turn = reading.catch(() => {});
    return reading;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.readings.values()].map(({ channel }) => channel.close()));
  }

  private async readAll(queues: string[]): Promise<Found[]> {
    let waitingFor: string[] = [];
    const holdsAll = async (): Promise<boolean> => {
      const states = await this.cluster.ask('queues', queues);
      waitingFor = [];
      for (const { name, ready, unacked } of states) {
        if (ready > 0 || unacked !== this.heldOf(name).length) waitingFor.push(name);
        if (ready > 0 && (this.readings.get(name)?.broken ?? true)) await this.start(name);
      }
      return waitingFor.length === 0;
    };
    const found = (): Found[] => queues.flatMap((name) => [...(this.usedUp.get(name) ?? []), ...this.heldOf(name)]);
    // Queues are counted one after another, so a message on its way between two can slip through a single look.
    const certain = async (): Promise<boolean> => (await holdsAll()) && (queues.length === 1 || holdsAll());
    for (let before = 0; !(await poll(certain, PATIENCE_MS)); before = found().length) {
      if (found().length === before) throw new Error(`another client still holds messages of ${waitingFor.join(', ')}`);
    }
    return found();
  }

  /** What a broken channel held is back in the queue, if it has survived. */
  private heldOf(queue: string): Found[] {
    const reading = this.readings.get(queue);
    return reading && !reading.broken ? reading.held : [];
  }

  private async start(queue: string): Promise<void> {
    const channel = await this.cluster.openChannel();
    const reading: Reading = { channel, held: [], broken: false };
    this.readings.set(queue, reading);
    channel.on('close', () => (reading.broken = true));
    await channel.prefetch(MAX_HELD);
    await channel.consume(queue, (message) => {
      if (!message) return void channel.close().catch(() => {});
      if (reading.held.push(describe(queue, message, this.findIds)) < MAX_HELD) return;
      channel.ackAll();
      this.usedUp.set(queue, [...(this.usedUp.get(queue) ?? []), ...reading.held.splice(0)]);
    });
  }
}

export function describe(queue: string, { content, fields, properties }: Message, findIds: FindIds): Found {
  const inBody = findIds(content);
  const death = properties.headers?.['x-death']?.[0];
  return {
    queue,
    ids: inBody.length > 0 ? inBody : findIds(JSON.stringify(properties)),
    route: { exchange: fields.exchange, routingKey: fields.routingKey },
    death: death && { reason: death.reason, from: death.queue, count: death.count },
  };
}
