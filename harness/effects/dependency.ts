// What a consumer works on besides the broker, and where its effects land: PostgreSQL, the HTTP service, the mail server.
import type { Address } from '../runtime/service.ts';
import type { Conversation } from '../wire/protocol.ts';

/** `count` is how often the effect was applied for that message id. */
export interface Landed {
  id: string;
  count: number;
}

/** One trial's fresh instance. Consumers reach it through a tap and Toxiproxy. */
export interface Dependency {
  /** How Toxiproxy reaches it. */
  readonly upstream: Address;
  /** The value of its `url` placeholder, given a consumer's tap. */
  url(tap: Address): string;
  /** Follows one new connection. */
  converse(): Conversation;
  /** Resolves once it has finished the work of clients that are gone, so that a read is final. */
  drained(): Promise<void>;
  close(): Promise<void>;
}
