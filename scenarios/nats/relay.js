// A dead-letter relay: for each advisory in the stream GIVEN_UP, copies the original to the subject `dead`.
//   node relay.js [--msg-id]
import { AckPolicy, connect } from 'nats';

const nc = await connect({ servers: process.env.BROKER_URL });
const [js, jsm] = [nc.jetstream(), await nc.jetstreamManager()];
const relay = await jsm.consumers.add('GIVEN_UP', { durable_name: 'relay', ack_policy: AckPolicy.Explicit });

for await (const advisory of await js.consumers.getPullConsumerFor(relay).consume()) {
  const { stream, stream_seq: seq } = advisory.json();
  const original = await jsm.streams.getMessage(stream, { seq });
  await js.publish('dead', original.data, process.argv.includes('--msg-id') ? { msgID: `${stream}-${seq}` } : {});
  advisory.ack();
}
