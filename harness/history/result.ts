// The shape of result.json. Paths are relative to the out folder.
import type { PlannedFault } from './events.ts';

export const RESULT_VERSION = 1;

export const ANOMALY_KINDS = [
  'lost',
  'duplicate',
  'stuck',
  'dead-lettered',
  'poison-loop',
  'phantom',
  'reordered',
  'invariant',
] as const;
export type AnomalyKind = (typeof ANOMALY_KINDS)[number];

export type Verdict = 'pass' | 'fail' | 'inconclusive';

export const SWEEPS = ['crash', 'error', 'stall', 'terminate', 'twin'] as const;
export type Sweep = (typeof SWEEPS)[number];

export interface Anomaly {
  kind: AnomalyKind;
  effect?: string;
  messageId?: string;
  /** One sentence of fact, such as "points happened 2 times, and 1 was due". */
  detail: string;
}

/** What the checker makes of one history. */
export interface Judgement {
  verdict: Verdict;
  /** At most the first 100 of each kind and effect. */
  anomalies: Anomaly[];
  /** Why it could not be a pass even without anomalies. A `fail` with any of these is never an expected one. */
  doubts: string[];
  counts: { messages: number; confirmed: number; deliveries: number; redeliveries: number; deadLetters: number };
  /** From the end of the last fault to the next ack, or the next delivery with auto-ack. */
  recoveryMs?: number;
}

/** Why an anomaly came about, told from its history. */
export interface Explanation {
  /** The same for anomalies that one change to the consumer would mend, such as `ack-before-effect`. */
  causeId: string;
  /** The cause in a few words. */
  title: string;
  cause: string;
  remedy: string;
  /** The step at which the fault struck, in the user's terms: "before COMMIT". */
  step?: string;
  /** What happened to the message, in a few lines. */
  story: string[];
}

/** One distinct cause of one kind of anomaly in one effect, with the first trial that showed it. */
export interface Finding extends Anomaly, Explanation {
  repro: string;
  history: string;
  /** How many trials showed it. */
  trials: number;
}

/** A cell of the sweep grid. */
export interface SweepCell {
  sweep: Sweep;
  /** The row: a step of handling a message, in the user's terms. */
  step: string;
  /** The row's place in the order of handling. */
  row: number;
  /** What tells apart the trials of one cell, such as "before, first message" or "after, in a batch". */
  variant: string;
}

export interface TrialResult extends Judgement {
  role: 'control' | 'schedule' | 'sweep' | 'search';
  /** Which of the `--repeat` rounds, from 1. The control has none, and counts for each. */
  round?: number;
  history: string;
  faults: PlannedFault[];
  cell?: SweepCell;
  durationMs: number;
  /** It was run again and that run counts in its place: the infrastructure spoiled it, its finding needed confirming, or a search shrank it. */
  superseded?: 'spoiled' | 'unconfirmed' | 'shrunk';
}

export interface ScenarioResult {
  name: string;
  file: string;
  verdict: Verdict;
  asExpected: boolean;
  /** The length of `trialResults`. */
  trials: number;
  anomalies: Finding[];
  expect: 'pass' | AnomalyKind[];
  broker: string;
  description?: string;
  tags: string[];
  /** A widespread belief that this scenario shows to be wrong. */
  myth?: string;
  /** The name of the failing scenario that this one mends. */
  fixes?: string;
  /** Why it is inconclusive, or why its failure is not the expected one. May hold the consumer's output. */
  reason?: string;
  /** Why trials that were due did not run. */
  unfinished?: string;
  /** This machine cannot do one of its faults; `reason` says which. The verdict is `inconclusive`. */
  notRun?: true;
  /** With `--repeat`: how many of the rounds ended in each verdict. */
  rounds?: Record<Verdict, number>;
  /** From `explore`. `trialResults` then keeps only the first trials that passed. */
  search?: {
    trials: number;
    pairs: { tried: number; possible: number };
    /** The size of the repro, and how often it failed when it was run again. */
    shrunk?: { faults: number; messages: number; failed: number; of: number };
  };
  trialResults: TrialResult[];
  notApplicable: (SweepCell & { reason: string })[];
  /** What the verdict does not cover, in sentences. */
  limits: string[];
  durationMs: number;
}

export interface RunResult {
  version: number;
  startedAt: string;
  durationMs: number;
  runtime: 'native' | 'containers';
  seed: number;
  /** Of ackproof and of each program that was started. */
  versions: Record<string, string>;
  /** The out folder, relative to the folder in which ackproof ran. */
  out?: string;
  /** `selection` is a hash of all the run's scenarios, and `places` has the place among them of each of these. */
  shard?: { index: number; of: number; selection: string; places: number[] };
  /** After a merge: how each of the merged results was run. */
  parts?: Pick<RunResult, 'runtime' | 'seed'>[];
  /** After a merge: such as "2/3". The result is then partial. */
  missingShards?: string[];
  /** The run was interrupted; these are the results so far. */
  partial?: true;
  scenarios: ScenarioResult[];
}
