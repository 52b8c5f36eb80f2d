// Fills a node's memory with real messages: those of a transaction that is never committed, which stay in memory.
import { setTimeout as sleep } from 'node:timers/promises';
import { poll } from '../../waiting.ts';
import type { Cluster } from './cluster.ts';
import { Connection } from './connection.ts';
import type { RabbitSettings } from './settings.ts';

const MESSAGE = Buffer.alloc(1024 * 1024, 'x');
/** RabbitMQ looks at its memory once a second. A faster flood could get past any watermark unseen. */
const MESSAGES_A_SECOND = 40;
const RECOVERY_LIMIT_MS = 60_000;
const TX_SELECT = { id: 90 * 0x10000 + 10, ok: 90 * 0x10000 + 11 };

/** amqplib has no call for transactions, only this general one. */
interface RawChannel {
  rpc(method: number, fields: object, reply: number): Promise<unknown>;
}

/** True if the first node raised its alarm, and has recovered. False if it went away. */
export async function flood(cluster: Cluster, settings: RabbitSettings): Promise<boolean> {
  const connection = await Connection.open(cluster.nodes[0]!.address('amqp'), settings);
  try {
    let blocked = false;
    connection.model.on('blocked', () => (blocked = true));
    const channel = await connection.model.createChannel();
    await (channel as unknown as RawChannel).rpc(TX_SELECT.id, {}, TX_SELECT.ok);
    for (let bytes = 0; !blocked; bytes += MESSAGE.length) {
      if (!connection.isOpen) return false;
      if (bytes > 2 * (settings.memoryLimit ?? 0)) throw new Error('RabbitMQ took twice its memory limit');
      channel.publish('amq.fanout', '', MESSAGE);
      await sleep(1000 / MESSAGES_A_SECOND);
    }
    // A blocked connection is not read, so the broker would never see this side close it.
    const relieved = async (): Promise<boolean> => !(await cluster.inspectors[0]!('close-blocked'));
    if (!(await poll(relieved, RECOVERY_LIMIT_MS))) throw new Error('the memory alarm does not clear');
    return true;
  } finally {
    connection.destroy();
  }
}
