import * as z from 'zod';
import { deleteSource } from './delete-source.ts';
import type { Fault, Needs, Trigger } from './fault.ts';
import { flood } from './flood.ts';
import { addConsumer, removeConsumer } from './membership.ts';
import { memoryAlarm } from './memory-alarm.ts';
import { bandwidth, blackHole, cut, halfOpen, latency, reset, slice, truncate } from './network.ts';
import { replay } from './replay.ts';
import { replayDeadLetters } from './replay-dead-letters.ts';
import { republish, stall, twin } from './second-copy.ts';
import { pauseBroker, restartBroker, restartDatabase } from './servers.ts';
import { kill, pause, terminate } from './signals.ts';
import { fail, hold } from './step.ts';

const all = [
  kill,
  terminate,
  pause,
  hold,
  fail,
  stall,
  twin,
  republish,
  replay,
  addConsumer,
  removeConsumer,
  restartBroker,
  pauseBroker,
  restartDatabase,
  memoryAlarm,
  flood,
  replayDeadLetters,
  deleteSource,
  cut,
  halfOpen,
  blackHole,
  reset,
  latency,
  bandwidth,
  slice,
  truncate,
];

/** A fault of a schedule, with its defaults filled in. */
export type FaultSettings = Trigger & { do: string; for?: number; [setting: string]: unknown };

const FAULTS = new Map<string, Fault>(all.map((fault) => [fault.schema.shape.do.value, fault]));

export const faultSchema = z.discriminatedUnion(
  'do',
  all.map((fault) => fault.schema) as unknown as [z.ZodObject],
) as unknown as z.ZodType<FaultSettings>;

export const faultOf = (settings: FaultSettings): Fault => FAULTS.get(settings.do)!;

export const needsOf = (settings: FaultSettings): Needs => faultOf(settings).needs?.(settings) ?? {};
