// Schema pieces for values that people write in more than one way.
import parseDuration from 'parse-duration';
import * as z from 'zod';

const DURATION = /^\s*(\d+(\.\d+)?\s*(ms|s|secs?|seconds?|m|mins?|minutes?|h|hours?)\s*)+$/i;
const DURATION_HINT = 'must be a duration with its unit, such as 500ms, 2s or 1m';

/** Text with a unit, to milliseconds. */
export const duration = z
  .string(DURATION_HINT)
  .regex(DURATION, DURATION_HINT)
  .transform((text) => Math.round(parseDuration(text) ?? 0));

export const scalar = z.union([z.string(), z.number(), z.boolean()]);

/** YAML reads `8080` and `true` as a number and a boolean, where the user means text. */
export const text = scalar.transform(String);

/** Loading has put a file's text in its place before this is checked, so only an editor meets that form. */
export const sql = z.union(
  [z.string().trim().min(1, 'must not be empty'), z.strictObject({ file: z.string().min(1) })],
  'must be SQL, or { file: path }',
) as z.ZodType<string>;
