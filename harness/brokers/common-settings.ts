import * as z from 'zod';
import { text } from '../values.ts';

/** Spread into each broker's settings schema. A trial fills in the names that are left out. */
export const commonSettings = {
  source: text.optional().describe('The queue, subject, topic or key. Default: generated'),
  group: text.optional().describe('The durable or consumer group. Default: generated'),
  declare: z.boolean().default(true).describe('false: the consumer or its prepare command declares the source'),
};

/** A broker's settings as a trial has them. */
export type Named<Settings> = Settings & { source: string; group: string };

/** A server's own configuration, but for the keys that the harness needs for itself. */
export function serverConfig<Value extends z.ZodType>(value: Value, reserved: RegExp): z.ZodRecord<z.ZodString, Value> {
  return z.record(z.string(), value).superRefine((config, context) => {
    const message = 'cannot be set: the harness decides how the server is run and reached';
    for (const key of Object.keys(config))
      if (reserved.test(key)) context.addIssue({ code: 'custom', path: [key], message });
  });
}
