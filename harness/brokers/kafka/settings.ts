import { z } from 'zod';
import { text } from '../../scenario/values.ts';
import { commonSettings, type Named } from '../common-settings.ts';

const config = z.record(z.string(), text);

const topic = {
  partitions: z.int().min(1).max(64).default(1).describe('How many partitions the topic has'),
  replication: z.int().min(1).max(3).optional().describe('The replication factor. Default: one replica on each node'),
  config: config.default({}).describe('Topic configuration, such as min.insync.replicas'),
};

export const settings = z.strictObject({
  kind: z.literal('kafka').describe('Apache Kafka'),
  ...commonSettings,
  ...topic,
});

export type KafkaSettings = Named<z.output<typeof settings>>;
