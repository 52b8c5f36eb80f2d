// The start of a PostgreSQL connection, whose frames have no type letter.
import { TLS_HANDSHAKE } from '../../wire/tls.ts';
import type { Direction, Sighting } from '../../wire/protocol.ts';

const CANCEL_REQUEST = 80877102;
const SSL_REQUEST = 80877103;
const GSS_REQUEST = 80877104;
const MAX_PACKET = 10_000;
const ERROR = 'E'.charCodeAt(0);

const INSISTS_ON_TLS: Sighting = {
  saw: 'unsupported',
  reason: 'its PostgreSQL client insists on TLS, which hides its steps. Turn that off, such as with sslmode=disable',
};

/** pgx does this too when it only prefers TLS, and then connects again without. */
const HUNG_UP: Sighting = {
  saw: 'note',
  note: 'hung-up',
  facts: {
    hint: 'The PostgreSQL client hung up when TLS was declined. If it insists on TLS, turn that off, such as with sslmode=disable',
  },
};

export class Startup {
  /** The start-up packet has been sent: typed frames follow. */
  done = false;
  private state: 'plain' | 'asked' | 'declined' | 'encrypted' = 'plain';

  /** Whether the frame that starts these bytes is one of this phase. A server that is full answers with an error. */
  owns(direction: Direction, bytes: Buffer): boolean {
    return direction === 'up' ? !this.done : this.state === 'asked' && bytes[0] !== ERROR;
  }

  frameLength(direction: Direction, bytes: Buffer): number | undefined {
    if (this.state === 'encrypted') throw new Error('the PostgreSQL connection is encrypted');
    if (direction === 'down' || bytes[0] === TLS_HANDSHAKE) return 1;
    if (bytes.length < 4) return undefined;
    const length = bytes.readInt32BE();
    if (length < 8 || length > MAX_PACKET) throw new Error('this is no PostgreSQL start-up packet');
    return length;
  }

  read(direction: Direction, frame: Buffer): Sighting[] {
    if (frame.length === 1) {
      const declined = direction === 'down' && frame.toString() === 'N';
      this.state = declined ? 'declined' : 'encrypted';
      return declined ? [] : [INSISTS_ON_TLS];
    }
    const code = frame.readInt32BE(4);
    const asks = code === SSL_REQUEST || code === GSS_REQUEST;
    this.state = asks ? 'asked' : 'plain';
    this.done = !asks && code !== CANCEL_REQUEST;
    return [];
  }

  closed(): Sighting[] {
    return this.state === 'declined' ? [HUNG_UP] : [];
  }
}
