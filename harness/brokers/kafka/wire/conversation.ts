// Follows one connection: pairs responses with requests, and hands those that matter to their followers.
import type { Conversation, Direction, Sighting } from '../../../wire/protocol.ts';
import { TLS_HANDSHAKE, tlsRecordLength } from '../../../wire/tls.ts';
import { frameLength, readRequest, readResponse, requestHeader, responseCorrelationId } from '../protocol/api.ts';
import { commitFollowers } from './commits.ts';
import type { Link } from './follower.ts';
import { groupFollowers } from './groups.ts';
import type { Ledger } from './ledger.ts';
import { logFollowers } from './log.ts';
import type { Roster } from './roster.ts';

export const followers = new Map(
  [...logFollowers, ...commitFollowers, ...groupFollowers].map((follower) => [follower.api.key, follower]),
);

/** Requests after which the steps would go unseen, by key. */
const UNSUPPORTED = new Map([
  [76, 'The client uses a share group, which ackproof cannot follow. Use a consumer group.'],
  [88, 'The client uses the streams group protocol, which ackproof cannot follow. Set group.protocol=classic.'],
]);
const TLS_REASON = 'The client asked for TLS, which hides its steps. Have it use PLAINTEXT or SASL_PLAINTEXT here.';
const SASL_HANDSHAKE_KEY = 17;

/** No client tells its own. This is librdkafka's default, and Java's 30 s for two connections in turn. */
const REQUEST_TIMEOUT_MS = 60_000;

/** A handshake record of any TLS version. As a length it would be far more than a broker takes. */
const isTlsHello = (bytes: Buffer): boolean => bytes[0] === TLS_HANDSHAKE && bytes[1] === 0x03;

const unsupported = (reason: string): Sighting[] => [{ saw: 'unsupported', reason }];

export class KafkaConversation implements Conversation {
  private readonly link: Link;
  private readonly awaited = new Map<number | undefined, (frame: Buffer) => Sighting[]>();
  /** After version 0 of SaslHandshake, the client's next frame is a bare token. */
  private tokenIsNext = false;
  private toldSubscribed = false;

  constructor(by: string, ledger: Ledger, roster: Roster) {
    const committing = { underWay: 0, offsets: new Map<string, number>() };
    this.link = { by, ledger, roster, positions: new Map(), committing, open: true };
  }

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    return direction === 'up' && isTlsHello(bytes) ? tlsRecordLength(bytes) : frameLength(bytes);
  }

  read(direction: Direction, frame: Buffer): Sighting[] {
    try {
      return direction === 'up' ? this.readRequest(frame) : this.readResponse(frame);
    } catch (error) {
      return unsupported(`A Kafka frame could not be read, so steps may have gone unseen: ${String(error)}`);
    }
  }

  silenced(): void {
    this.link.ledger.halfOpenMs = REQUEST_TIMEOUT_MS;
  }

  closed(): void {
    this.link.open = false;
  }

  private readRequest(frame: Buffer): Sighting[] {
    if (isTlsHello(frame)) return unsupported(TLS_REASON);
    const header = this.tokenIsNext ? undefined : requestHeader(frame);
    this.tokenIsNext = header?.key === SASL_HANDSHAKE_KEY && header.version === 0;
    if (!header) return [];
    const { key, version, correlationId } = header;
    const reason = UNSUPPORTED.get(key);
    if (reason) return unsupported(reason);
    const follower = followers.get(key);
    if (!follower) return [];
    const { api } = follower;
    if (version > api.newest) {
      return unsupported(`The client uses version ${version} of ${api.name}; ackproof knows it up to ${api.newest}.`);
    }
    const exchange = follower.follow(readRequest(api, version, frame), this.link);
    if (exchange.answered) {
      this.awaited.set(correlationId, (response) => exchange.answered?.(readResponse(api, version, response)) ?? []);
    }
    return this.withSubscribed(exchange.sightings ?? []);
  }

  private readResponse(frame: Buffer): Sighting[] {
    const correlationId = responseCorrelationId(frame);
    const answered = this.awaited.get(correlationId);
    this.awaited.delete(correlationId);
    return answered ? this.withSubscribed(answered(frame)) : [];
  }

  private withSubscribed(sightings: Sighting[]): Sighting[] {
    if (this.toldSubscribed || !this.link.roster.isSubscribed(this.link.by)) return sightings;
    this.toldSubscribed = true;
    return [...sightings, { saw: 'subscribed' }];
  }
}
