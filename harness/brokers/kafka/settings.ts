import * as z from 'zod';
import { text } from '../../values.ts';
import { commonSettings, type Named } from '../common-settings.ts';

/** These tie the nodes to their taps, to each other and to their data folders. */
const RESERVED =
  /^((advertised\.)?listeners?|controller\.(listener|quorum\.(voters|bootstrap))|inter\.broker\.listener|process\.roles|(node|broker)\.id|(metadata\.)?log\.dirs?)(\.|$)/;

const configName = z.string().regex(/^[\w.-]+$/, 'must be the name of a Kafka setting, such as retention.ms');

const topic = z.strictObject({
  partitions: z.int().min(1).max(256).default(1).describe('How many partitions the topic has'),
  replication: z.int().min(1).optional().describe('The replication factor. Default: a replica on each node'),
  config: z.record(configName, text).default({}).describe('Topic configuration, such as min.insync.replicas'),
});

export const settings = z
  .strictObject({
    kind: z.literal('kafka').describe('Apache Kafka, in KRaft mode'),
    ...commonSettings,
    ...topic.shape,
    topics: z
      .array(
        topic.extend({
          name: text.describe('Its name, which may contain ${broker.source}'),
          deadLetters: z.boolean().default(false).describe('Its records are dead letters, even if they are consumed'),
        }),
      )
      .default([])
      .describe('More topics to create, such as a retry or dead-letter topic'),
    acks: z.literal(['all', 1, 0]).default('all').describe("The acks of the harness's producer"),
    idempotent: z.boolean().default(false).describe("The harness's producer is idempotent, and retries by itself"),
    nodes: z.literal([1, 3]).default(1).describe('How many brokers there are. Each is a controller, too'),
    server: z.record(configName, text).default({}).describe('Broker configuration, as in server.properties'),
    user: text
      .pipe(z.string().regex(/^[a-z\d][\w-]*$/i, 'may hold only letters, digits, "_" and "-"'))
      .optional()
      .describe('Clients must log in as this user, by SASL/PLAIN'),
    password: text.optional().describe("That user's password"),
    version: text
      .pipe(z.string().regex(/^([4-9]|\d\d)\.\d+\.\d+$/, 'must be a Kafka release from 4.0.0 on, such as 4.1.1'))
      .optional()
      .describe('The Kafka release. Default: the pinned one'),
  })
  .superRefine((given, context) => {
    const refuse = (message: string, ...path: (string | number)[]): void =>
      context.addIssue({ code: 'custom', message, path });
    const tooMany = `needs as many nodes, and there ${given.nodes === 1 ? 'is one' : 'are three'}`;
    if ((given.replication ?? 1) > given.nodes) refuse(tooMany, 'replication');
    given.topics.forEach(({ replication = 1 }, index) => {
      if (replication > given.nodes) refuse(tooMany, 'topics', index, 'replication');
    });
    if (given.idempotent && given.acks !== 'all') refuse('needs acks: all', 'idempotent');
    if (given.user && !given.password) refuse('needs a password', 'user');
    if (given.password && !given.user) refuse('needs a user', 'password');
    for (const name of Object.keys(given.server)) {
      if (RESERVED.test(name)) refuse('is set by the harness', 'server', name);
    }
  });

export type KafkaSettings = Named<z.output<typeof settings>>;
export type TopicSettings = z.output<typeof topic> & { name: string };
