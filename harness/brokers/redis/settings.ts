import * as z from 'zod';
import { text } from '../../values.ts';
import { commonSettings, serverConfig, type Named } from '../common-settings.ts';

/** These would move the server, its data or its log, or open a way around the proxies. */
const RESERVED =
  /^(bind|port|unixsocket|tls-.*|dir|daemonize|logfile|loglevel|include|cluster-.*|replicaof|slaveof|requirepass|user)$/i;

const shared = {
  ...commonSettings,
  version: text
    .pipe(z.string().regex(/^\d+\.\d+\.\d+$/, 'must be a version of Redis, such as 8.8.0'))
    .optional()
    .describe('The version of Redis'),
  user: text
    .pipe(z.string().regex(/^\S+$/, 'must be one word'))
    .optional()
    .describe('The server then requires this user. It is part of ${broker.url}'),
  password: text.optional().describe('The server then requires this password. It is part of ${broker.url}'),
  server: serverConfig(text, RESERVED)
    .default({})
    .describe('Directives of redis.conf. Default: appendonly yes, appendfsync always'),
  deadLetters: text.optional().describe('The stream or list to which the application moves what it gives up'),
};

export const streamSettings = z.strictObject({
  kind: z.literal('redis-stream').describe('A Redis stream with a consumer group'),
  ...shared,
});

export const listSettings = z.strictObject({
  kind: z.literal('redis-list').describe('A Redis list as a queue'),
  ...shared,
  push: z.enum(['LPUSH', 'RPUSH']).default('LPUSH').describe('The end at which the producer adds'),
  processing: text
    .optional()
    .describe('A list whose items are still owed. Those that the tap sees items moved to from the source count anyway'),
});

export type StreamSettings = Named<z.output<typeof streamSettings>>;
export type ListSettings = Named<z.output<typeof listSettings>>;
export type Settings = StreamSettings | ListSettings;
