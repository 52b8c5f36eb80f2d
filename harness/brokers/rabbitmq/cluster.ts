// The harness's own way to the nodes, around the taps. Any of them may be down or paused.
import type { ConfirmChannel } from 'amqplib';
import type { RunningService } from '../../runtime/runtime.ts';
import { Connection, type Login } from './connection.ts';
import { inspectorAt, type Ask } from './inspector.ts';

export class Cluster {
  readonly inspectors: Ask[];
  private readonly connections = new Map<number, Promise<Connection>>();

  constructor(
    readonly nodes: RunningService[],
    private readonly login: Login,
  ) {
    this.inspectors = nodes.map((node) => inspectorAt(node.address('inspector')));
  }

  /** The first answer of any node. Only for commands that may be repeated. */
  readonly ask: Ask = (name, ...args) =>
    Promise.any(this.inspectors.map((ask) => ask(name, ...args))).catch((failure: AggregateError) => {
      throw failure.errors[0];
    });

  /** Flushes each node that answers. Gives the bytes that each connection has received. */
  async flush(): Promise<number[]> {
    const answers = await Promise.allSettled(this.inspectors.map((ask) => ask('flush')));
    return answers.flatMap((answer) => (answer.status === 'fulfilled' ? answer.value : []));
  }

  /**
   * The caller closes it. The last node comes first: a queue starts on the node that declares it and consumers connect
   * to the first, so they are still connected when its leader fails.
   */
  async openChannel(node = this.nodes.length - 1): Promise<ConfirmChannel> {
    try {
      const { model } = await this.connectionTo(node);
      // The call that caused an error is rejected with it too.
      return (await model.createConfirmChannel()).on('error', () => {});
    } catch (error) {
      if (node === 0) throw error;
      return this.openChannel(node - 1);
    }
  }

  async withChannel<Result>(use: (channel: ConfirmChannel) => Promise<Result>): Promise<Result> {
    const channel = await this.openChannel();
    try {
      return await use(channel);
    } finally {
      await channel.close().catch(() => {});
    }
  }

  async close(): Promise<void> {
    const connections = [...this.connections.values()];
    this.connections.clear();
    await Promise.allSettled(connections.map(async (connection) => (await connection).close()));
  }

  private async connectionTo(node: number): Promise<Connection> {
    // An open connection to a paused node would never answer.
    if (this.nodes.length > 1) await this.inspectors[node]!('names');
    const known = this.connections.get(node);
    const connection = await known?.catch(() => undefined);
    if (connection?.isOpen) return connection;
    if (this.connections.get(node) !== known) return this.connectionTo(node);
    const opening = Connection.open(this.nodes[node]!.address('amqp'), this.login);
    this.connections.set(node, opening);
    return opening;
  }
}
