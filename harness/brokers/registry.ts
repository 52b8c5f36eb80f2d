// The kinds of broker. Their client libraries are loaded only when a scenario needs them.
import * as z from 'zod';
import type { Broker } from './broker.ts';
import { settings as kafka } from './kafka/settings.ts';
import { jetstreamSettings, natsSettings } from './nats/settings.ts';
import { settings as rabbitmq } from './rabbitmq/settings.ts';
import { listSettings, streamSettings } from './redis/settings.ts';

export const brokerSchema = z.discriminatedUnion('kind', [
  rabbitmq,
  jetstreamSettings,
  natsSettings,
  kafka,
  streamSettings,
  listSettings,
]);

export type BrokerKind = z.output<typeof brokerSchema>['kind'];

interface Registered {
  load(): Promise<Broker>;
  /** Whether a consumer has to be told `${broker.group}`. */
  groups: boolean;
  /** The settings that make nothing under a fixed name, so that trials with only these can share a broker. */
  sharedKeys: string[];
}

export const BROKERS: Record<BrokerKind, Registered> = {
  rabbitmq: {
    load: async () => (await import('./rabbitmq/index.ts')).broker,
    groups: false,
    sharedKeys: ['queue'],
  },
  jetstream: {
    load: async () => (await import('./nats/index.ts')).jetstream,
    groups: true,
    sharedKeys: ['consumer', 'publish', 'nodes', 'version', 'user', 'password', 'server'],
  },
  nats: {
    load: async () => (await import('./nats/index.ts')).nats,
    groups: false,
    sharedKeys: [],
  },
  kafka: {
    load: async () => (await import('./kafka/index.ts')).broker,
    groups: true,
    sharedKeys: ['partitions', 'replication', 'config', 'acks', 'idempotent', 'nodes', 'server', 'version'],
  },
  'redis-stream': {
    load: async () => (await import('./redis/index.ts')).redisStream,
    groups: true,
    sharedKeys: [],
  },
  'redis-list': {
    load: async () => (await import('./redis/index.ts')).redisList,
    groups: false,
    sharedKeys: [],
  },
};
