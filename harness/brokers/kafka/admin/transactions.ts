import { DescribeTransactions } from '../protocol/admin-apis.ts';
import { ErrorCode } from '../protocol/errors.ts';
import { InitProducerId } from '../protocol/offset-apis.ts';
import { check, type Cluster } from './cluster.ts';

/** Whether one is open. A commit or abort is answered before it has reached the partitions; this waits for that. */
export function hasOpenTransaction(cluster: Cluster, transactionalId: string): Promise<boolean> {
  return cluster.persist(`end the transaction ${transactionalId}`, async () => {
    const node = await cluster.findCoordinator('transaction', transactionalId);
    const { transactions } = await cluster.send(node, DescribeTransactions, 0, { transactionalIds: [transactionalId] });
    return transactions.some(({ errorCode, state }) => {
      check({ errorCode }, ErrorCode.TRANSACTIONAL_ID_NOT_FOUND);
      if (state.startsWith('Prepare')) throw new Error(`it is still in ${state}`);
      return state === 'Ongoing';
    });
  });
}

/** Claims the id, as a successor would. Like a timeout, that aborts and fences. False if no transaction was open. */
export async function abortTransaction(cluster: Cluster, transactionalId: string): Promise<boolean> {
  if (!(await hasOpenTransaction(cluster, transactionalId))) return false;
  await cluster.persist(`abort the transaction ${transactionalId}`, async () => {
    const node = await cluster.findCoordinator('transaction', transactionalId);
    const claim = await cluster.send(node, InitProducerId, 1, { transactionalId, transactionTimeoutMs: 1000 });
    check(claim, ErrorCode.CONCURRENT_TRANSACTIONS);
  });
  await hasOpenTransaction(cluster, transactionalId);
  return true;
}

/** A node fetches its first block of producer ids only when it is asked for one, and that client has to try again. */
export async function prepareProducerIds(cluster: Cluster): Promise<void> {
  const ask = async (node: number): Promise<void> => check(await cluster.send(node, InitProducerId, 1, {}));
  await Promise.all(cluster.nodes.map((node) => cluster.persist('give out producer ids', () => ask(node))));
}
