import type { RunningService } from '../../runtime/runtime.ts';
import { persist } from '../../waiting.ts';
import type { BrokerAdmin, BrokerSession, SessionContext } from '../broker.ts';
import { Cluster } from './cluster.ts';
import { RabbitSession } from './session.ts';
import type { RabbitSettings } from './settings.ts';

const RECOVERY_LIMIT_MS = 90_000;

export class RabbitAdmin implements BrokerAdmin<RabbitSettings> {
  private readonly cluster: Cluster;
  private readonly sessions = new Set<RabbitSession>();

  constructor(settings: RabbitSettings, nodes: RunningService[]) {
    this.cluster = new Cluster(nodes, settings);
  }

  async open(settings: RabbitSettings, context: SessionContext): Promise<BrokerSession> {
    const session: RabbitSession = new RabbitSession(this.cluster, settings, context, () =>
      this.sessions.delete(session),
    );
    try {
      await session.open();
    } catch (error) {
      await session.close().catch(() => {});
      throw error;
    }
    this.sessions.add(session);
    return session;
  }

  recovered(): Promise<void> {
    return persist(() => this.checkHealth(), RECOVERY_LIMIT_MS);
  }

  async isEmpty(): Promise<boolean> {
    const { queues, exchanges } = await this.cluster.ask('names');
    return queues.length === 0 && exchanges.every((name) => name === '' || name.startsWith('amq.'));
  }

  close(): Promise<void> {
    return this.cluster.close();
  }

  private async checkHealth(): Promise<void> {
    const { inspectors } = this.cluster;
    const seen = Math.min(...(await Promise.all(inspectors.map((ask) => ask('running-nodes')))));
    if (seen < inspectors.length) throw new Error(`only ${seen} of ${inspectors.length} RabbitMQ nodes are clustered`);
    for (const session of this.sessions) await session.recover();
  }
}
