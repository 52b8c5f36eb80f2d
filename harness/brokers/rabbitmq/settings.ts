// What `broker:` takes for RabbitMQ, in RabbitMQ's own words.
import * as z from 'zod';
import { scalar, text } from '../../values.ts';
import { commonSettings, type Named } from '../common-settings.ts';

const table = z.record(z.string(), scalar).default({});
const durable = z.boolean().default(true).describe('false: it is gone after a restart');

const queueProperties = {
  type: z.enum(['classic', 'quorum']).default('classic').describe('The queue type'),
  durable,
  arguments: table.describe('Queue arguments, such as x-dead-letter-exchange or x-message-ttl'),
};

const queue = z.strictObject({ name: text.describe('The name of the queue'), ...queueProperties });

const exchange = z.strictObject({
  name: text.describe('The name of the exchange'),
  type: z.enum(['direct', 'topic', 'fanout', 'headers']).default('direct').describe('The exchange type'),
  durable,
  arguments: table.describe('Exchange arguments, such as alternate-exchange'),
});

const binding = z.strictObject({
  exchange: text.describe('The exchange that routes'),
  queue: text.optional().describe('The queue that receives. Default: the source'),
  routingKey: text.optional().describe('The binding key. Default: the name of the source'),
  arguments: table.describe('What a headers exchange matches'),
});

const policy = z.strictObject({
  pattern: text.optional().describe('A regular expression for the names of the queues. Default: the source alone'),
  definition: z.record(z.string(), scalar).describe('The policy keys, such as dead-letter-exchange or delivery-limit'),
});

const publish = z.strictObject({
  exchange: text.default('').describe('The exchange to publish to. Default: the nameless one, which routes by queue'),
  persistent: z.boolean().default(true).describe('false: messages are transient (delivery mode 1)'),
  mandatory: z.boolean().default(false).describe('true: a message that reaches no queue is returned'),
});

// These go into rabbitmq.conf, where a line break or a comment sign would change the meaning.
const configValue = text.pipe(z.string().regex(/^[^\r\n#']+$/, "must be one line, without # or '"));

const MEGABYTES_HINT = 'must be at least 100 megabytes, written as 400MB';

export const settings = z.strictObject({
  kind: z.literal('rabbitmq').describe('RabbitMQ, over AMQP 0-9-1'),
  ...commonSettings,
  queue: z.strictObject(queueProperties).prefault({}).describe('How the source is declared'),
  queues: z.array(queue).default([]).describe('More queues to declare, such as one for dead letters'),
  exchanges: z.array(exchange).default([]).describe('Exchanges to declare'),
  bindings: z.array(binding).default([]).describe('Bindings to declare'),
  policies: z.array(policy).default([]).describe('Queue policies to set. Where several match, the first applies'),
  publish: publish.prefault({}).describe('How the producer publishes'),
  user: configValue.default('guest').describe('The user that clients log in as'),
  password: configValue.default('guest').describe('The password of that user'),
  nodes: z.literal([1, 3]).default(1).describe('The number of nodes in the cluster'),
  version: text
    .pipe(z.string().regex(/^\d+\.\d+\.\d+$/, 'must be a full version, such as 4.2.5'))
    .optional()
    .describe('The version of RabbitMQ. Default: the pinned one'),
  memoryLimit: z
    .string(MEGABYTES_HINT)
    .regex(/^[1-9]\d{2,} ?MB$/, MEGABYTES_HINT)
    .transform((size) => parseInt(size) * 1_000_000)
    .optional()
    .describe("The memory limit of each node's container. Only under the containers runtime"),
  config: z
    .record(z.string().regex(/^[\w.]+$/, 'must be a key of rabbitmq.conf'), configValue)
    .default({})
    .describe('Lines for rabbitmq.conf, such as consumer_timeout'),
});

export type RabbitSettings = Named<z.output<typeof settings>>;
export type QueueSettings = z.output<typeof queue>;
