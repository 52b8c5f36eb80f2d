// How far the servers have come with the clients' connections. NATS answers neither a SUB nor a plain ack, so this
// holds the tap's counts against the server's own.
import { poll, until } from '../../waiting.ts';
import type { Line } from './ledger.ts';
import type { Nodes } from './nodes.ts';

/** Reached only when a network fault keeps bytes from the server. */
const LONGEST_WAIT_MS = 5000;

const eventually = (holds: () => Promise<boolean>): Promise<boolean> => poll(holds, LONGEST_WAIT_MS);

interface ConnectionInfo {
  in_msgs: number;
  out_msgs: number;
  reason?: string;
}

interface Connz {
  server_id: string;
  connections?: ConnectionInfo[];
}

interface Subsz {
  server_id: string;
  subscriptions_list?: { cid: number; sid: string }[];
}

export class Lines {
  /** How many of a line's messages the server is known to have read. */
  private readonly arrived = new WeakMap<Line, number>();

  constructor(private readonly nodes: Nodes) {}

  async messagesArrived(line: Line): Promise<void> {
    const { sent } = line;
    if (sent === (this.arrived.get(line) ?? 0)) return;
    if (await eventually(async () => ((await this.info(line))?.in_msgs ?? sent) >= sent)) this.arrived.set(line, sent);
  }

  async subscriptionsArrived(line: Line): Promise<void> {
    const { newSubscriptions } = line;
    await eventually(async () => {
      if (line.open && newSubscriptions.size > 0)
        for (const sid of await this.subscriptions(line)) newSubscriptions.delete(sid);
      return !line.open || newSubscriptions.size === 0;
    });
  }

  /** Until then, the server may still deliver to it. */
  interestGone(line: Line): Promise<boolean> {
    return eventually(async () => (await this.subscriptions(line)).length === 0);
  }

  /** Whether the tap has read all that the server has sent so far. It has not while it holds a delivery. */
  async allRead(line: Line, waitMs: number): Promise<boolean> {
    const sent = (await this.info(line))?.out_msgs ?? 0;
    return until(() => line.received >= sent, waitMs);
  }

  /** In the server's words. It does not tell a slow consumer why it drops it. */
  async whyClosed(line: Line): Promise<string | undefined> {
    return (await this.info(line, 'closed'))?.reason;
  }

  private async info(line: Line, state = 'open'): Promise<ConnectionInfo | undefined> {
    return (await this.look<Connz>(line, `connz?cid=${line.server?.clientId}&state=${state}`))?.connections?.[0];
  }

  private async subscriptions(line: Line): Promise<string[]> {
    const all = (await this.look<Subsz>(line, 'subsz?subs=1&limit=1000000'))?.subscriptions_list ?? [];
    return all.filter(({ cid }) => cid === line.server?.clientId).map(({ sid }) => sid);
  }

  /** Undefined when the line's server is down or has been started again: the connection is then gone too. */
  private async look<T extends { server_id: string }>({ server }: Line, path: string): Promise<T | undefined> {
    const node = this.nodes.named(server?.name);
    const answer = node && (await this.nodes.monitor<T>(node, path).catch(() => undefined));
    return answer?.server_id === server?.id ? answer : undefined;
  }
}
