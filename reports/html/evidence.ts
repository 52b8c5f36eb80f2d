// What the report takes from the histories. Each is read once, and only a digest of it is kept.
import { join } from 'node:path';
import pLimit from 'p-limit';
import { Excerpt } from '../../harness/check/excerpt.ts';
import { Life, only } from '../../harness/check/life.ts';
import type { Header, HistoryEvent } from '../../harness/history/events.ts';
import { readHistory } from '../../harness/history/reader.ts';
import type { RunResult, ScenarioResult, TrialResult } from '../../harness/history/result.ts';
import { InputError } from '../../harness/input-error.ts';
import { type ChartData, Series } from './series.ts';

export interface Digest {
  header: Header;
  charts: ChartData;
  /** The events of the findings' messages and of the one that the fault was aimed at. Only where one is drawn. */
  excerpt: HistoryEvent[];
}

/** By the history's path. One that is missing or damaged has no entry, and the report says so where it would stand. */
export type Evidence = Map<string, Digest>;

export async function gatherEvidence(outDir: string, { scenarios }: RunResult): Promise<Evidence> {
  const evidence: Evidence = new Map();
  const limit = pLimit(4);
  const gather = async (scenario: ScenarioResult, trial: TrialResult): Promise<void> => {
    const messages = scenario.anomalies.flatMap(({ history, messageId }) =>
      history === trial.history ? (messageId ?? struckMessage(trial)) : [],
    );
    if (trial.role === 'schedule' || (scenario.fixes && trial.role === 'sweep')) messages.push(struckMessage(trial));
    try {
      evidence.set(trial.history, await digest(join(outDir, trial.history), trial, messages));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  };
  await Promise.all(
    scenarios.flatMap((scenario) => scenario.trialResults.map((trial) => limit(gather, scenario, trial))),
  );
  return evidence;
}

async function digest(path: string, trial: TrialResult, messages: (string | number)[]): Promise<Digest> {
  let header!: Header;
  let series!: Series;
  const excerpt = messages.length > 0 ? new Excerpt(messages) : undefined;
  await readHistory(
    path,
    (read) => (series = new Series((header = read), trial.durationMs)),
    (event) => {
      series.add(event);
      excerpt?.add(event);
    },
  );
  return { header, charts: series.data(), excerpt: excerpt?.events() ?? [] };
}

function struckMessage({ faults }: TrialResult): number {
  return faults.find(({ message }) => message !== undefined)?.message ?? 1;
}

/** Of the message with this id, or else of the one that the trial's fault was aimed at. */
export function lifeIn(evidence: Evidence, trial: TrialResult | undefined, id?: string): Life | undefined {
  const found = trial && evidence.get(trial.history);
  if (!found) return undefined;
  const struck = only('message', found.excerpt).find(({ seq }) => seq === struckMessage(trial));
  return new Life(found.header, found.excerpt, id ?? struck?.id);
}

/** The trials that the verdict rests on, without the control unless it is all there is. */
export function decisiveTrials({ trialResults }: ScenarioResult): TrialResult[] {
  const counted = trialResults.filter(({ superseded }) => !superseded);
  const faulted = counted.filter(({ role }) => role !== 'control');
  return faulted.length > 0 ? faulted : counted;
}
