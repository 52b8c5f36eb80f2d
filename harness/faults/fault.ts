import * as z from 'zod';
import { duration } from '../values.ts';
import { AIMS, type Held, type Stage } from './stage.ts';

const STEP_NAMES = [
  'publish',
  'confirm',
  'deliver',
  'db.statement',
  'db.commit',
  'http.request',
  'email',
  'output',
  'ack',
  'reject',
] as const;
export type StepName = (typeof STEP_NAMES)[number];

const trigger = {
  before: z.enum(STEP_NAMES).optional().describe('Strike with this step withheld'),
  after: z.enum(STEP_NAMES).optional().describe('Strike when this step has taken effect, with any reply withheld'),
  time: duration.optional().describe('Strike this long after publishing began'),
  message: z.int().min(1).optional().describe('Only at a step of this message, in publish order. Default: any'),
  match: z.string().min(1).optional().describe('Only at a step whose SQL, URL or name contains this text'),
  nth: z.int().min(1).optional().describe('At the nth such step. Default: the first'),
  by: z.enum(['consumer', 'producer']).optional().describe("producer: a step of the user's own producer command"),
};

export type Trigger = z.output<z.ZodObject<typeof trigger>>;

// Settings that several faults share.
export const lasting = (fallback: string, meaning: string): z.ZodPrefault<typeof duration> =>
  duration.prefault(fallback).describe(`${meaning}. Default: ${fallback}`);
export const consumerNumber = z.int().min(1).optional().describe('Which replica, from 1');
export const aim = z.enum(AIMS).default('tree').describe('The whole process tree, the main process, or one child');

export interface Needs {
  /** It disturbs every client of that server, so no other trial may use it meanwhile. */
  alone?: 'broker' | 'database';
  /** How many replicas it adds. */
  replicas?: number;
  /** It makes sense only at a step, not at a time. */
  step?: boolean;
  powerLoss?: boolean;
  /** Without `broker.memoryLimit` it would use up the machine's memory. */
  memoryLimit?: boolean;
  /** The kinds of broker that can do it. Default: all. */
  brokers?: string[];
}

export interface Struck {
  /** For the history: the process or service that was hit. */
  target?: string;
  /** Called after `for` has passed, or at once without it. The held step has been let go by then. */
  heal?: () => Promise<void> | void;
  /** Asked once it is healed: why it can have made no difference, if so. */
  missed?: () => string | undefined;
}

export interface Fault<Schema extends z.ZodObject = z.ZodObject> {
  schema: Schema;
  needs?(settings: z.output<Schema>): Needs;
  /** Runs while the step is held. */
  strike(stage: Stage, settings: z.output<Schema>, held: Held | undefined): Promise<Struck>;
}

type SchemaOf<Name extends string, Shape extends z.ZodRawShape> = z.ZodObject<
  typeof trigger & { do: z.ZodLiteral<Name> } & Shape,
  z.core.$strict
>;

export function defineFault<Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  meaning: string,
  settings: Shape,
  behaviour: Omit<Fault<SchemaOf<Name, Shape>>, 'schema'>,
): Fault<SchemaOf<Name, Shape>> {
  const schema = z.strictObject({ ...trigger, do: z.literal(name).describe(meaning), ...settings });
  return { schema, ...behaviour };
}
