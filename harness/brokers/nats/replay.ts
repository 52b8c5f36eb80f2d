// Two ways in which an operator has a consumer start again.
import type { ConsumerInfo, JetStreamManager, NatsConnection } from 'nats';
import { FinalError, ifFound } from './errors.ts';
import { REQUEST_TIMEOUT_MS } from './nodes.ts';

/** nats.js has no call for this yet. */
export async function resetConsumer(nc: NatsConnection, { stream_name, name, config }: ConsumerInfo): Promise<void> {
  if (/^2\.(\d|1[0-3])\./.test(nc.info?.version ?? '')) throw new FinalError('a consumer reset needs nats-server 2.14');
  const body = JSON.stringify({ seq: config.opt_start_seq ?? 1 });
  const reply = await nc.request(`$JS.API.CONSUMER.RESET.${stream_name}.${name}`, body, {
    timeout: REQUEST_TIMEOUT_MS,
  });
  const { error } = reply.json<{ error?: { description: string } }>();
  if (error) throw new FinalError(`${name} cannot be reset: ${error.description}`);
}

export async function recreateConsumer(
  jsm: JetStreamManager,
  { stream_name, name, config }: ConsumerInfo,
): Promise<void> {
  await ifFound(jsm.consumers.delete(stream_name, name));
  await jsm.consumers.add(stream_name, config);
}
