// Follows one AMQP channel. Delivery tags, confirms and transactions all belong to a channel.
import type { Facts } from '../../history/events.ts';
import type { Direction, Sighting, Step } from '../../wire/protocol.ts';
import { Outstanding, type Numbered } from '../outstanding.ts';
import { IncomingContent, type WhenWhole } from './content.ts';
import { Method, type ContentHeader, type Fields } from './frames.ts';
import type { Route, Traffic } from './traffic.ts';

interface Subscription {
  queue: string;
  autoAck: boolean;
}

interface Delivery {
  queue: string;
  id: string;
}

interface Transaction {
  steps: Step[];
  settled: Numbered<Delivery>[];
}

const labelOf = ({ exchange, routingKey }: Route): string => exchange || routingKey;
const readRoute = (fields: Fields): Route => ({ exchange: fields.shortString(), routingKey: fields.shortString() });
const replyTo = (step: Step, error?: string): Sighting => ({ saw: 'reply', step, error });

export class Channel {
  private readonly incoming: Partial<Record<Direction, IncomingContent>> = {};
  private readonly subscriptions = new Map<string, Subscription>();
  /** The consumes and gets that await an answer. The broker answers in order. */
  private readonly requests: Subscription[] = [];
  /** By delivery tag. */
  private readonly unacked = new Outstanding<Delivery>();
  /** By publish number. */
  private readonly unconfirmed = new Outstanding<Step>();
  private nextPublish?: number;
  private transaction?: Transaction;
  /** The steps of a commit or recover that the broker has yet to answer. */
  private awaitingOk: Step[] = [];
  /** What an empty queue name stands for. */
  private lastQueue = '';

  constructor(
    private readonly traffic: Traffic,
    private readonly isConsumer: boolean,
  ) {}

  content(direction: Direction, type: number, payload: Buffer): Sighting[] {
    const sightings = this.incoming[direction]?.add(type, payload);
    if (sightings) this.incoming[direction] = undefined;
    return sightings ?? [];
  }

  fromClient(method: number, fields: Fields): Sighting[] {
    switch (method) {
      case Method.publish: {
        const route = readRoute(fields.skip(2));
        return this.expect('up', (ids, header) => this.published(route, ids, header));
      }
      case Method.ack:
        return this.settle('ack', fields.longLong(), fields.flags()[0]);
      case Method.reject:
        return this.settle('reject', fields.longLong(), false, { requeue: fields.flags()[0] });
      case Method.nack: {
        const [tag, [multiple, requeue]] = [fields.longLong(), fields.flags()];
        return this.settle('reject', tag, multiple, { requeue });
      }
      case Method.recover:
      case Method.recoverAsync: {
        const steps = stepsFor('reject', takeTags(this.unacked, 0, true), { requeue: true });
        return method === Method.recover ? this.awaitOk(steps) : steps.map((step) => ({ saw: 'step', step }));
      }
      case Method.consume: {
        const queue = fields.skip(2).shortString() || this.lastQueue;
        const [tag, [, autoAck, , noWait]] = [fields.shortString(), fields.flags()];
        if (noWait) return this.subscribed({ queue, autoAck }, tag);
        this.requests.push({ queue, autoAck });
        break;
      }
      case Method.get:
        this.requests.push({ queue: fields.skip(2).shortString() || this.lastQueue, autoAck: fields.flags()[0] });
        break;
      case Method.queueDeclare:
        this.declared(fields.skip(2).shortString());
        break;
      case Method.confirmSelect:
        this.nextPublish ??= 1;
        break;
      case Method.txSelect:
        this.transaction ??= { steps: [], settled: [] };
        break;
      case Method.txCommit:
        return this.awaitOk(this.endTransaction().steps);
      case Method.txRollback:
        for (const [tag, delivery] of this.endTransaction().settled) this.unacked.add(tag, delivery);
        break;
    }
    return [];
  }

  fromBroker(method: number, fields: Fields): Sighting[] {
    switch (method) {
      case Method.deliver:
        return this.deliver(this.subscriptions.get(fields.shortString()), fields);
      case Method.ack:
      case Method.nack: {
        const answered = takeTags(this.unconfirmed, fields.longLong(), fields.flags()[0]);
        return answered.map(([, step]) => replyTo(step, method === Method.nack ? 'nacked by the broker' : undefined));
      }
      case Method.return: {
        const [reason, route] = [fields.skip(2).shortString(), readRoute(fields)];
        return this.expect('down', (ids) => this.returned(route, ids, reason));
      }
      case Method.consumeOk:
        return this.subscribed(this.requests.shift(), fields.shortString());
      case Method.getEmpty:
        return this.subscribed(this.requests.shift());
      case Method.getOk: {
        const request = this.requests.shift();
        return [...this.subscribed(request), ...this.deliver(request, fields)];
      }
      case Method.cancel: {
        const queue = this.subscriptions.get(fields.shortString())?.queue ?? '';
        return [{ saw: 'note', note: 'cancelled', facts: { queue } }];
      }
      case Method.cancelOk:
        this.subscriptions.delete(fields.shortString());
        break;
      case Method.queueDeclareOk:
        this.declared(fields.shortString());
        break;
      case Method.txCommitOk:
      case Method.recoverOk:
        return this.awaitingOk.splice(0).map((step) => replyTo(step));
    }
    return [];
  }

  /** The broker has closed the channel, which answers all that was open. */
  failed(error: string): Sighting[] {
    return [...this.unconfirmed.takeUpTo(Infinity).map(([, step]) => step), ...this.awaitingOk].map((step) =>
      replyTo(step, error),
    );
  }

  private expect(direction: Direction, whenWhole: WhenWhole): Sighting[] {
    this.incoming[direction] = new IncomingContent(this.traffic.findIds, whenWhole);
    return [];
  }

  private declared(queue: string): void {
    if (!queue) return;
    this.lastQueue = queue;
    this.traffic.declaredQueues.add(queue);
  }

  private subscribed(subscription: Subscription | undefined, tag?: string): Sighting[] {
    if (!subscription) return [];
    if (tag !== undefined) this.subscriptions.set(tag, subscription);
    this.traffic.consumedQueues.add(subscription.queue);
    return this.traffic.receivesWorkload(subscription.queue) ? [{ saw: 'subscribed' }] : [];
  }

  private deliver(subscription: Subscription | undefined, fields: Fields): Sighting[] {
    const [tag, [redelivered]] = [fields.longLong(), fields.flags()];
    return this.expect('down', ([id]) => {
      if (!subscription || id === undefined) return [];
      const { queue, autoAck } = subscription;
      if (!autoAck) this.unacked.add(tag, { queue, id });
      const facts: Facts = autoAck ? { redelivered, autoAck } : { redelivered };
      return [{ saw: 'step', step: { kind: 'deliver', label: queue, ids: [id], answered: false, facts } }];
    });
  }

  private published(route: Route, ids: string[], { persistent, expirationMs }: ContentHeader): Sighting[] {
    if (this.isConsumer) this.traffic.consumerPublished(route, ids, expirationMs);
    const facts = { routingKey: route.routingKey, persistent };
    const step: Step = { kind: 'publish', label: labelOf(route), ids, answered: this.nextPublish !== undefined, facts };
    if (this.nextPublish !== undefined) this.unconfirmed.add(this.nextPublish++, step);
    return this.happen([step]);
  }

  /** A return comes before its confirm, and says of which publish it is only by what it carries. */
  private returned(route: Route, ids: string[], reason: string): Sighting[] {
    const note: Sighting = { saw: 'note', note: 'returned', ids, facts: { reason, ...route } };
    for (const [number, step] of this.unconfirmed.entries()) {
      const sameRoute = step.label === labelOf(route) && step.facts?.routingKey === route.routingKey;
      if (!sameRoute || step.ids.join() !== ids.join()) continue;
      this.unconfirmed.take(number);
      return [note, replyTo(step, `returned: ${reason}`)];
    }
    return [note];
  }

  private settle(kind: 'ack' | 'reject', tag: number, multiple: boolean, facts?: Facts): Sighting[] {
    const settled = takeTags(this.unacked, tag, multiple);
    for (const entry of settled) this.transaction?.settled.push(entry);
    return this.happen(stepsFor(kind, settled, facts));
  }

  /** In a transaction, nothing happens before the commit. */
  private happen(steps: Step[]): Sighting[] {
    if (!this.transaction) return steps.map((step) => ({ saw: 'step', step }));
    this.transaction.steps.push(...steps);
    return [];
  }

  private endTransaction(): Transaction {
    const ended = this.transaction ?? { steps: [], settled: [] };
    this.transaction &&= { steps: [], settled: [] };
    return ended;
  }

  private awaitOk(steps: Step[]): Sighting[] {
    this.awaitingOk = steps.map((step) => ({ ...step, answered: true }));
    return this.awaitingOk.map((step) => ({ saw: 'step', step }));
  }
}

/** Removes one tag or, with `multiple`, all up to it, where 0 means all. */
function takeTags<Value>(byTag: Outstanding<Value>, tag: number, multiple: boolean): Numbered<Value>[] {
  return multiple ? byTag.takeUpTo(tag || Infinity) : byTag.take(tag);
}

/** One step for all that a frame settles, or none if that is no message of this trial. */
function stepsFor(kind: 'ack' | 'reject', settled: Numbered<Delivery>[], facts?: Facts): Step[] {
  const last = settled.at(-1);
  if (!last) return [];
  const ids = settled.length === 1 ? [last[1].id] : [...new Set(settled.map(([, { id }]) => id))];
  return [{ kind, label: last[1].queue, ids, answered: false, facts }];
}
