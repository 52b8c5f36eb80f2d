// The one definition of a scenario. Loading checks against it, and the JSON Schema is made from it.
import * as z from 'zod';
import { brokerSchema } from '../brokers/registry.ts';
import { effect } from '../effects/settings.ts';
import { faultSchema } from '../faults/registry.ts';
import { ANOMALY_KINDS, SWEEPS } from '../history/result.ts';
import { duration, scalar, sql, text } from '../values.ts';

export const LIMITS = {
  fileBytes: 16 * 1024 * 1024,
  aliases: 100,
  messages: 5_000_000,
  bodyBytes: 12 * 1024 * 1024,
  replicas: 64,
};

const command = text.pipe(z.string().trim().min(1, 'must not be empty'));
const env = z.record(z.string().regex(/^[^=\0]+$/, 'must be the name of a variable'), text).default({});

/** A list, or its one entry alone. */
const oneOrMore = <Entry extends z.ZodType>(entry: Entry): z.ZodType<z.output<Entry>[]> =>
  z.union([z.array(entry), entry.transform((one) => [one])]);

const body = z
  .union([text, z.record(z.string(), z.json()).transform((fields) => JSON.stringify(fields))])
  .pipe(z.string().max(LIMITS.bodyBytes, `must be at most ${LIMITS.bodyBytes} characters`));

const content = {
  body: body.optional().describe('A template. A mapping is sent as JSON. Default: {"id":"${message.id}"}'),
  size: z
    .int()
    .min(1)
    .max(LIMITS.bodyBytes)
    .optional()
    .describe('A shorter body is filled up to this many bytes with spaces'),
  key: text.optional().describe('A template for the Kafka key, and for what "order" goes by'),
  subject: text.optional().describe('A template for the NATS subject or AMQP routing key. Default: the source'),
  headers: z.record(z.string(), text).optional().describe('Templates for headers'),
};

const messages = z.strictObject({
  count: z.int().min(1).max(LIMITS.messages).optional().describe('Default: 3, or as many as the faults name'),
  id: z.enum(['token', 'uuid', 'integer']).default('token').describe('The form of ${message.id}'),
  ...content,
  command: command
    .optional()
    .describe("Run by the shell in the consumer's folder for each message. Its output is the body"),
  keys: z.int().min(1).optional().describe('Gives the messages this many keys, in turn'),
  properties: z.record(z.string(), scalar).default({}).describe('AMQP properties, such as contentType or type'),
  pace: z
    .enum(['stream', 'together', 'one-by-one', 'backlog'])
    .default('stream')
    .describe(
      'stream: as fast as confirms allow. together: delivered as one batch. one-by-one: each after the last was handled. ' +
        'backlog: before the consumer starts',
    ),
  every: duration.optional().describe('The time between two publishes'),
  except: z
    .record(
      z.string().regex(/^[1-9]\d*$/, 'must be the number of a message, from 1'),
      z.strictObject({
        ...content,
        poison: z.boolean().optional().describe('It cannot be handled: no effect is due, and it may be dead-lettered'),
        unwanted: z.boolean().optional().describe('The consumer must not get it, because of a filter'),
      }),
    )
    .default({})
    .describe('Messages that differ from the rest, by their number'),
});

const producer = z.strictObject({
  confirm: z.boolean().default(true).describe('false: it believes every call that returned'),
  retries: z.int().min(0).max(100).default(0).describe('How often it publishes again after a failure or a time-out'),
  retryAfter: duration.prefault('100ms').describe('The wait before a retry. Default: 100ms'),
  timeout: duration.prefault('10s').describe('How long it waits for a confirm. Default: 10s'),
  id: z
    .enum(['per-publish', 'per-message', 'none'])
    .default('per-publish')
    .describe('Whether a retry gets a new broker-level id (message_id, Nats-Msg-Id), keeps it, or has none'),
  command: command
    .optional()
    .describe(
      'Your own producer. It reads the messages as JSON lines, and prints the id of each that it believes sent',
    ),
  cwd: z.string().optional().describe("Relative to this file. Default: the consumer's"),
  env: env.describe("Added to the consumer's variables"),
});

const consumer = z.strictObject({
  command: command.optional().describe('Run by the shell; with an image, by the shell in it'),
  image: z
    .string()
    .regex(/^\w[\w./:@-]*$/, 'must be the name of an image')
    .optional()
    .describe('A container image. Without a command, its own entry point is run'),
  cwd: z.string().default('.').describe('Relative to this file'),
  replicas: z.int().min(1).max(LIMITS.replicas).default(1).describe('How many run at once'),
  env: env.describe('Its variables. It inherits only what finds its programs, such as PATH'),
  build: command.optional().describe('Run once before all trials, with your own environment and network'),
  prepare: command.optional().describe("Run with the consumer's variables before it starts, such as for migrations"),
  allow: z
    .array(text)
    .default([])
    .describe('What it may connect to besides the harness: host:port, host, or a socket path'),
  startTimeout: duration.prefault('60s').describe('How long it may take to subscribe. Default: 60s'),
  grace: duration.prefault('5s').describe('The time between SIGTERM and SIGKILL. Default: 5s'),
});

const observation = z
  .strictObject({
    that: text.describe('What this says, for the report'),
    where: z
      .record(z.string(), scalar)
      .describe("Fields and facts that an event must have. message is a message's number"),
    distinct: z.string().optional().describe('Count the different values of this field, not the events'),
    count: z.int().min(0).optional().describe('Exactly this many'),
    min: z.int().min(0).optional().describe('At least this many. Default: 1, without count or max'),
    max: z.int().min(0).optional().describe('At most this many'),
  })
  .transform(({ count, min, max, ...rest }) => ({
    ...rest,
    min: count ?? min ?? (max === undefined ? 1 : 0),
    max: count ?? max,
  }));

export const scenarioSchema = z.strictObject({
  name: text.describe("Default: the file's name"),
  description: text.optional().describe('A sentence or two on what it shows'),
  tags: z.array(text).default([]).describe('For --tag'),
  myth: text.optional().describe('A widespread belief that it shows to be wrong'),
  fixes: text.optional().describe('The name of the scenario, or sibling variant, whose failure it mends'),
  broker: brokerSchema.describe('The broker and its settings'),
  messages: messages.prefault({}).describe('What is published'),
  producer: producer.prefault({}).describe('How it is published'),
  consumer: consumer.describe('The program under test'),
  seed: z
    .strictObject({
      once: sql.optional().describe('Runs when the consumer has subscribed'),
      each: sql.optional().describe('Runs before each message is published, with its placeholders'),
    })
    .default({})
    .describe('SQL that puts in the rows that the consumer needs'),
  effects: z.array(effect).min(1, 'needs at least one effect').describe('What each message must bring about'),
  invariants: z
    .array(
      z.strictObject({
        name: text.describe('What this says, for the report'),
        sql: sql.describe('Holds when it gives no rows, or a single true'),
      }),
    )
    .default([])
    .describe('Assertions on the database at the end'),
  observe: z.array(observation).default([]).describe("Assertions on the history and the broker's final state"),
  order: z.boolean().default(false).describe('true: first effects of one key must come in publish order'),
  allowDeadLetters: z.boolean().default(false).describe('true: any message may be dead-lettered without its effect'),
  maxDeliveries: z.int().min(1).default(25).describe('More deliveries that no fault explains are a poison-loop'),
  faults: z.array(faultSchema).optional().describe('One explicit schedule'),
  sweep: oneOrMore(z.enum([...SWEEPS, 'all']))
    .optional()
    .describe('Faults to try at every step. Default, without faults: all'),
  fastForward: z
    .boolean()
    .optional()
    .describe("Whether to skip the broker's timers for a consumer that is gone. Default: unless order is under test"),
  patience: duration
    .prefault('10s')
    .describe('How long a consumer may still take over a message that the broker no longer owes. Default: 10s'),
  expect: z
    .union([
      z.literal('pass'),
      oneOrMore(z.enum(ANOMALY_KINDS)).refine((kinds) => kinds.length > 0, 'must not be empty'),
    ])
    .default('pass')
    .describe('pass, or the exact set of anomaly kinds'),
});

export type Settings = z.output<typeof scenarioSchema>;

/** Plain data as a file has it, before defaults. */
export type Written = Record<string, unknown>;

export interface Scenario extends Settings {
  file: string;
  /** The file that has its secrets: its own, or for a repro file the original. */
  secretsIn: string;
  /** Its servers keep their data on a disk whose power can be cut. A derived scenario uses the same ones. */
  losesPower: boolean;
  /** What was written for it, merged, with absolute folders and SQL files read in. Repro files start from this. */
  written: Written;
}
