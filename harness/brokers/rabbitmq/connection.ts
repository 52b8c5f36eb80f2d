// An amqplib connection that can always be ended, also when the broker is paused or blocks it.
import { connect, type ChannelModel } from 'amqplib';
import type { Address } from '../../runtime/service.ts';

export interface Login {
  user: string;
  password: string;
}

const CONNECT_TIMEOUT_MS = 5000;
const CLOSE_TIMEOUT_MS = 2000;

export class Connection {
  isOpen = true;
  private readonly ended: Promise<void>;

  private constructor(
    readonly model: ChannelModel,
    private readonly socket: AbortController,
  ) {
    // Whoever was waiting on the connection gets the error.
    model.on('error', () => {});
    this.ended = new Promise((resolve) =>
      model.on('close', () => {
        this.isOpen = false;
        resolve();
      }),
    );
  }

  static async open({ host, port }: Address, { user, password }: Login): Promise<Connection> {
    const socket = new AbortController();
    // amqplib hands these to net.connect, which destroys the socket on the signal.
    const socketOptions = { noDelay: true, timeout: CONNECT_TIMEOUT_MS, signal: socket.signal };
    return new Connection(await connect({ hostname: host, port, username: user, password }, socketOptions), socket);
  }

  destroy(): void {
    this.isOpen = false;
    this.socket.abort();
  }

  /** `first` is what to finish before saying goodbye. */
  async close(first?: () => Promise<void> | undefined): Promise<void> {
    const timer = setTimeout(() => this.destroy(), CLOSE_TIMEOUT_MS);
    const politely = async (): Promise<void> => {
      await first?.()?.catch(() => {});
      await this.model.close();
    };
    await Promise.race([politely().catch(() => {}), this.ended]);
    clearTimeout(timer);
    this.destroy();
  }
}
