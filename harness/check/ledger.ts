// Boils a history down to what a verdict needs. Memory grows with the messages, not with the events.
import type {
  EffectEvent,
  EndEvent,
  ExpectedEffect,
  FaultEvent,
  Header,
  HistoryEvent,
  MessageEvent,
} from '../history/events.ts';
import { ById } from './by-id.ts';
import { falseAssertion, ObservationCount } from './observations.ts';

export interface Account {
  readonly id: string;
  /** Among the accounts, from 0. */
  readonly place: number;
  readonly seq: number;
  readonly key: string | undefined;
  readonly probe: boolean;
  readonly poison: boolean;
  readonly unwanted: boolean;
  /** Undefined until the first attempt has ended. */
  publish: 'confirmed' | 'failed' | 'unknown' | undefined;
  deliveries: number;
  /** Deliveries while no fault was in force. */
  calmDeliveries: number;
  owed: boolean;
  deadLettered: boolean;
}

/** What the final read found of one of the header's effects. */
export interface Landing {
  readonly effect: ExpectedEffect;
  /** How often it happened, by the message's place. */
  readonly counts: number[];
  /** The messages in the order of their first effect, where the header asks for order. */
  readonly order: Account[];
  /** Ids that are no message. */
  readonly strangers: Set<string>;
}

export class Ledger {
  readonly header: Header;
  readonly accounts = new ById<Account>();
  readonly landings: Landing[];
  /** For each fault that began: its `failed` event if there is one, else its `fired`. */
  readonly faults = new Map<number, FaultEvent>();
  /** By effect, or undefined for the broker: the error, or undefined for a whole read. */
  readonly reads = new Map<string | undefined, string | undefined>();
  readonly troubles = new Set<string>();
  readonly falseInvariants: string[] = [];
  readonly observations: ObservationCount[];
  /** Faults and restarts so far. Each can explain one more delivery of a message after it is over. */
  upsets = 0;
  end: EndEvent['how'] | undefined;
  readonly #inForce = new Set<number>();

  constructor(header: Header) {
    this.header = header;
    this.landings = header.effects.map((effect) => ({ effect, counts: [], order: [], strangers: new Set() }));
    this.observations = header.observations.map((each) => new ObservationCount(each, (id) => this.accounts.get(id)));
  }

  add(event: HistoryEvent): void {
    this.#enter(event);
    for (const observation of this.observations) observation.add(event);
  }

  #enter(event: HistoryEvent): void {
    switch (event.type) {
      case 'step':
        if (event.kind === 'deliver' && !event.withheld) for (const id of event.ids) this.#delivered(id);
        return;
      case 'message':
        return this.#open(event);
      case 'published': {
        const account = this.accounts.get(event.id);
        if (!account) this.troubles.add('the history has a publish of a message that it never introduced');
        else if (event.outcome === 'confirmed') account.publish = 'confirmed';
        else if (event.outcome !== 'unknown') account.publish ??= 'failed';
        else if (account.publish !== 'confirmed') account.publish = 'unknown';
        return;
      }
      case 'effect':
        return this.#landed(event);
      case 'owed':
      case 'dead-letter': {
        const account = this.accounts.get(event.id);
        if (account) account[event.type === 'owed' ? 'owed' : 'deadLettered'] = true;
        return;
      }
      case 'fault':
        return this.#fault(event);
      case 'process':
        if (event.endedBy === 'restart') this.upsets++;
        return;
      case 'invariant':
        if (!event.holds) this.falseInvariants.push(falseAssertion(event.name, event.detail));
        return;
      case 'read':
        this.reads.set(event.effect, this.reads.get(event.effect) ?? event.error);
        return;
      case 'trouble':
        this.troubles.add(event.reason);
        return;
      case 'end':
        this.end = event.how;
    }
  }

  #open({ id, seq, key, probe, poison, unwanted }: MessageEvent): void {
    if (this.accounts.get(id)) return;
    this.accounts.add({
      id,
      place: this.accounts.all.length,
      seq,
      key,
      probe: probe === true,
      poison: poison === true,
      unwanted: unwanted === true,
      publish: undefined,
      deliveries: 0,
      calmDeliveries: 0,
      owed: false,
      deadLettered: false,
    });
    for (const { counts } of this.landings) counts.push(0);
  }

  #delivered(id: string): void {
    const account = this.accounts.get(id);
    if (!account) return;
    account.deliveries++;
    if (this.#inForce.size === 0) account.calmDeliveries++;
  }

  #landed({ effect, id, count }: EffectEvent): void {
    const landing = this.landings.find((each) => each.effect.name === effect);
    if (!landing) return void this.troubles.add(`the history has an effect "${effect}" that its header lacks`);
    if (!Number.isFinite(count)) return void this.troubles.add(`a count of the effect "${effect}" is no number`);
    if (count === 0) return;
    const account = this.accounts.get(id);
    if (!account) return void landing.strangers.add(id);
    const before = landing.counts[account.place]!;
    if (before === 0 && this.header.ordered) landing.order.push(account);
    landing.counts[account.place] = before + count;
  }

  #fault(event: FaultEvent): void {
    if (event.state === 'fired') {
      this.upsets++;
      this.#inForce.add(event.fault);
    } else {
      this.#inForce.delete(event.fault);
    }
    if (event.state !== 'healed') this.faults.set(event.fault, event);
  }
}
