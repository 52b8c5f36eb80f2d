import type { Socket } from 'node:dgram';
import dns from 'dns-packet';
import { plainHost } from './destination.ts';

// From the range that is set aside for benchmarks (RFC 2544), so that no real address is mistaken for one of them.
const strayPrefix = '198.18';
const allowedPrefix = '198.19';
export const allowedRange = `${allowedPrefix}.0.0/16`;

/** The sandbox's DNS server. It asks nobody: each name gets a made-up address, by which a connection can be named. */
export class Names {
  private readonly numbers = new Map<string, number>();
  private readonly names = new Map<string, string>();
  /** Decides which range a name's address is from. */
  isAllowed: (name: string) => boolean = () => false;
  lastAsked: string | undefined;

  constructor(private readonly socket: Socket) {
    socket.on('message', (query, client) => {
      try {
        socket.send(this.answer(dns.decode(query)), client.port, client.address, () => {});
      } catch {
        // It was not DNS.
      }
    });
  }

  addressOf(name: string): string {
    const number = this.numbers.get(name) ?? this.numbers.size + 1;
    this.numbers.set(name, number);
    const address = `${this.isAllowed(name) ? allowedPrefix : strayPrefix}.${(number >> 8) & 255}.${number & 255}`;
    this.names.set(address, name);
    return address;
  }

  nameOf(address: string): string | undefined {
    return this.names.get(address);
  }

  close(): void {
    this.socket.close();
  }

  private answer({ id, questions = [] }: dns.Packet): Buffer {
    const answers = questions
      .filter(({ type }) => type === 'A')
      .map(({ name }): dns.Answer => {
        this.lastAsked = plainHost(name);
        return { type: 'A', name, ttl: 0, data: this.addressOf(this.lastAsked) };
      });
    const flags = dns.AUTHORITATIVE_ANSWER | dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE;
    return dns.encode({ type: 'response', id, flags, questions, answers });
  }
}
