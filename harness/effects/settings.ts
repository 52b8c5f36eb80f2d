// An entry of a scenario's `effects`. Imports no client library, so that a bad file is refused quickly.
import * as z from 'zod';
import { sql, text } from '../values.ts';

const postgres = z.strictObject({
  setup: sql.optional().describe('SQL that runs before the consumer starts, inline or as { file: path }'),
  query: sql.describe('Gives a row per effect with the message id as "id", or the columns "id" and "count"'),
});

const method = z
  .string()
  .regex(/^[a-z]+$/i, 'must be an HTTP method, such as POST')
  .toUpperCase();

const path = z.string().regex(/^\/[^?#\s]*$/, 'must be a path without a query, such as /charges or /users/*/points');

const headerName = z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'must be the name of a header');

const reply = z.strictObject({
  method: method.optional().describe('Only for this method'),
  path: path.optional().describe('Only for this path; * stands for any text'),
  messages: z.array(z.int().min(1)).min(1).optional().describe('Only for these messages, in publish order from 1'),
  first: z.int().min(1).optional().describe('Only for the first N such requests of each message'),
  status: z.int().min(200).max(599).default(200).describe('The status to answer with'),
  headers: z
    .record(headerName, text.pipe(z.string().regex(/^[\t\x20-\x7e]*$/, 'must be one line of ASCII')))
    .default({})
    .describe('Headers of the reply'),
  body: z.unknown().optional().describe('Text is sent as it is, anything else as JSON'),
  applied: z.boolean().optional().describe('Whether the request takes effect. Default: when the status is 2xx'),
});

const http = z.strictObject({
  method: method
    .refine((name) => name !== 'GET' && name !== 'HEAD', 'GET and HEAD requests are never effects')
    .optional()
    .describe('Count only this method. Default: all but GET and HEAD'),
  path: path.optional().describe('Count only this path; * stands for any text'),
  idempotencyKey: headerName.optional().describe('The service applies requests with the same value here only once'),
  lookup: path.optional().describe('A GET here that names a message answers 200 if it was applied, and else 404'),
  replies: z.array(reply).default([]).describe('Chosen replies. The first that fits a request is sent'),
});

const email = z.strictObject({
  to: text.optional().describe('Count only mail to an address that contains this text'),
  subject: text.optional().describe('Count only mail whose subject contains this text'),
});

const output = z.strictObject({
  to: text.describe('The queue, subject, topic or key that the consumer publishes to'),
});

export const EFFECT_KINDS = ['postgres', 'http', 'email', 'output'] as const;

/** YAML reads a bare `http:` as null. */
const nullAsEmpty = (value: unknown): unknown => (value === null ? {} : value);

export const effect = z
  .strictObject({
    name: text.describe('What reports call this effect'),
    times: z
      .union([z.int().min(1), z.literal('at-least-once')], 'must be a whole number from 1, or at-least-once')
      .default(1)
      .describe('How often it is due for each message'),
    postgres: postgres.optional().describe('Rows in PostgreSQL'),
    http: z.preprocess(nullAsEmpty, http).optional().describe('Requests to the HTTP service that the harness runs'),
    email: z.preprocess(nullAsEmpty, email).optional().describe('Mail to the SMTP server that the harness runs'),
    output: output.optional().describe('Messages that the consumer publishes'),
  })
  .refine(
    (settings) => EFFECT_KINDS.filter((kind) => settings[kind] !== undefined).length === 1,
    `needs exactly one of ${EFFECT_KINDS.join(', ')}`,
  );

export type EffectSettings = z.output<typeof effect>;
export type HttpSettings = z.output<typeof http>;
export type ReplySettings = z.output<typeof reply>;
export type EmailSettings = z.output<typeof email>;
