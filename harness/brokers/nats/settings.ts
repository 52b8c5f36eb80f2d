// The keys under `server`, `stream` and `consumer` are NATS's own.
import * as z from 'zod';
import { duration, text } from '../../values.ts';
import { commonSettings, serverConfig, type Named } from '../common-settings.ts';

const count = z.int().min(1);

/** These would open a port beside the proxies, or hide the steps. */
const RESERVED =
  /^(host|net|port|listen|https?(_port)?|monitor_port|prof_port|client_advertise|server_name|cluster|gateway|leaf(nodes)?|websocket|ws|mqtt|tls)$/i;

const serverSettings = {
  version: text
    .pipe(z.string().regex(/^2\.\d+\.\d+$/, 'must be a version of nats-server, such as 2.14.7'))
    .optional()
    .describe('The version of nats-server'),
  user: text.optional().describe('The server then requires this user. It is part of ${broker.url}'),
  password: text.optional().describe("The user's password"),
  server: serverConfig(z.json(), RESERVED)
    .default({})
    .describe('Server configuration, such as max_payload, or sync_interval under jetstream'),
};

const stream = z.strictObject({
  name: text.optional().describe('Default: the source, with _ for what a name cannot have. It is ${broker.stream}'),
  subjects: z.array(text).min(1).optional().describe('Default: the source'),
  storage: z.enum(['file', 'memory']).default('file').describe('Where messages are kept'),
  retention: z.enum(['limits', 'interest', 'workqueue']).default('limits').describe('When messages are removed'),
  discard: z.enum(['old', 'new']).optional().describe('Which messages give way at a limit'),
  max_age: duration.optional().describe('Older messages are removed'),
  max_msgs: count.optional().describe('How many messages are kept'),
  max_bytes: count.optional().describe('How many bytes are kept'),
  duplicate_window: duration.optional().describe('How long a Nats-Msg-Id is remembered. Default: 2m'),
  num_replicas: z.int().min(1).max(3).optional().describe('Default: one replica on each node'),
});

const consumer = z.strictObject({
  ack_policy: z.enum(['explicit', 'all', 'none']).default('explicit').describe('What an ack covers'),
  ack_wait: duration.optional().describe('How long a delivery may stay unacknowledged. Default: 30s'),
  backoff: z.array(duration).optional().describe('The wait before each redelivery, in place of ack_wait'),
  max_deliver: count.optional().describe('How often a message is delivered at most. Default: no limit'),
  max_ack_pending: count.optional().describe('How many deliveries may be unacknowledged. Default: 1000'),
  filter_subjects: z.array(text).min(1).optional().describe('Only these subjects are delivered; * and > match'),
  deliver_subject: text.optional().describe('Makes it a push consumer, which delivers to this subject'),
  deliver_group: text.optional().describe("The queue group of a push consumer's subscribers"),
});

const deadLetters = z.strictObject({
  advisories: text
    .optional()
    .describe('A stream that keeps MAX_DELIVERIES and MSG_TERMINATED advisories. They count while the original exists'),
  subject: text.optional().describe('A subject, kept in a stream, to which the application copies dead letters'),
});

export const natsSettings = z.strictObject({
  kind: z.literal('nats').describe('Core NATS'),
  ...commonSettings,
  ...serverSettings,
});

export const jetstreamSettings = z.strictObject({
  kind: z.literal('jetstream').describe('NATS JetStream'),
  ...commonSettings,
  ...serverSettings,
  nodes: z.literal([1, 3]).default(1).describe('One server, or a cluster of three'),
  stream: stream.prefault({}).describe('The stream that holds the source'),
  consumer: z
    .union([consumer, z.literal(false)])
    .prefault({})
    .describe('The durable named by group. false: the application makes its own consumer on the declared stream'),
  deadLetters: deadLetters.prefault({}).describe('Where messages that were given up are kept'),
  publish: z.enum(['jetstream', 'core']).default('jetstream').describe('core: publishes ask for no PubAck'),
});

export type NatsSettings = Named<z.output<typeof natsSettings>>;
export type JetStreamSettings = Named<z.output<typeof jetstreamSettings>>;
export type Settings = NatsSettings | JetStreamSettings;
