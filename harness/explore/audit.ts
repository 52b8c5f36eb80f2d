import { relative } from 'node:path';
import { foldTrials } from '../check/fold.ts';
import { explainStored } from '../check/stored.ts';
import type { ScenarioResult, TrialResult } from '../history/result.ts';
import type { Scenario } from '../scenario/schema.ts';
import { redactorFor } from '../scenario/secrets.ts';
import { UNKNOWN_HABITS, type Habits } from '../trial/habits.ts';
import type { Lab } from '../trial/lab/lab.ts';
import type { Templates } from '../trial/landing.ts';
import { runTrial, type TrialOutcome, type TrialPlan } from '../trial/trial.ts';
import { collectFindings, type Explained } from './findings.ts';
import type { ScenarioFolder } from './out-folder.ts';

export interface TrialProgress {
  scenario: string;
  done: number;
  planned: number;
  failed: number;
}

/** What the scenarios of one run have in common. */
export interface RunContext {
  lab: Lab;
  repeat: number;
  shard?: { index: number; of: number };
  /** Aborted, with the reason as text, to end the whole run. */
  stop: AbortController;
  inspect?: TrialPlan['inspect'];
  onTrial?: (progress: TrialProgress) => void;
}

export interface Tried {
  scenario: Scenario;
  result: TrialResult;
  outcome: TrialOutcome;
  findings: Explained[];
}

type Manner = Partial<Pick<TrialPlan, 'control' | 'recording' | 'hurried' | 'signal' | 'keepEvents'>>;

const EXPLAINED_PER_KIND = 10;

/** The fields that can quote a consumer's output or its statements. */
const FREE_TEXT = ['reason', 'unfinished', 'step', 'match', 'doubts', 'detail'];

function redacted(result: ScenarioResult, redact: (text: string) => string): ScenarioResult {
  const hide = (value: unknown): unknown =>
    typeof value === 'string' ? redact(value) : Array.isArray(value) ? value.map(hide) : value;
  const reviver = (key: string, value: unknown): unknown => (FREE_TEXT.includes(key) ? hide(value) : value);
  return JSON.parse(JSON.stringify(result), reviver) as ScenarioResult;
}

/** The trials of one scenario, and the result that they add up to. */
export class Audit {
  habits: Habits = UNKNOWN_HABITS;
  readonly trials: Tried[] = [];
  readonly notApplicable: ScenarioResult['notApplicable'] = [];
  readonly limits = new Set<string>();
  /** Why trials that were due did not run. */
  unfinished: string | undefined;
  notRun: true | undefined;
  search: ScenarioResult['search'];
  private readonly templates: Templates = new Map();
  private readonly began = performance.now();
  private readonly progress = { done: 0, planned: 0, failed: 0 };

  constructor(
    readonly run: RunContext,
    readonly scenario: Scenario,
    readonly folder: ScenarioFolder,
  ) {}

  /** Runs one trial, and once more if the infrastructure spoiled it. A violation is never tried away. */
  async attempt(
    scenario: Scenario,
    place: Pick<TrialResult, 'role' | 'round' | 'cell'>,
    manner: Manner = {},
  ): Promise<Tried | undefined> {
    this.progress.planned++;
    let tried = await this.once(scenario, place, manner);
    if (tried?.result.verdict === 'inconclusive' && tried.outcome.brokenOff?.blame === 'harness') {
      const again = await this.once(scenario, place, manner);
      if (again) tried.result.superseded = 'spoiled';
      tried = again ?? tried;
    }
    this.progress.done++;
    if (tried?.result.verdict === 'fail') this.progress.failed++;
    this.run.onTrial?.({ scenario: this.scenario.name, ...this.progress });
    return tried;
  }

  /** The trial says nothing either way. */
  forget(tried: Tried): void {
    this.trials.splice(this.trials.indexOf(tried), 1);
  }

  async finish(): Promise<ScenarioResult> {
    await Promise.allSettled([...this.templates.values()].map((template) => template.close()));
    const { name, file, expect, broker, description, tags, myth, fixes } = this.scenario;
    const trialResults = this.trials.map(({ result }) => result);
    if (this.trials.some(({ outcome, result }) => outcome.fastForwarded && !result.superseded)) {
      this.limits.add(
        "The broker's timers were fast-forwarded, so the consumer's own timers, such as leases, were not exercised.",
      );
    }
    const result: ScenarioResult = {
      name,
      file: relative('', file),
      ...foldTrials(expect, trialResults, this.unfinished),
      trials: trialResults.length,
      anomalies: await collectFindings(this.trials, this.folder),
      expect,
      broker: broker.kind,
      description,
      tags,
      myth,
      fixes,
      notRun: this.notRun,
      unfinished: this.unfinished,
      search: this.search,
      trialResults,
      notApplicable: this.notApplicable,
      limits: [...this.limits],
      durationMs: Math.round(performance.now() - this.began),
    };
    return redacted(result, redactorFor(this.scenario));
  }

  private async once(
    scenario: Scenario,
    place: Pick<TrialResult, 'role' | 'round' | 'cell'>,
    manner: Manner,
  ): Promise<Tried | undefined> {
    const { lab, stop, inspect } = this.run;
    const outcome = await runTrial(lab, {
      control: false,
      recording: false,
      hurried: false,
      signal: stop.signal,
      ...manner,
      scenario,
      habits: this.habits,
      templates: this.templates,
      inspect,
      keepEvents: manner.keepEvents ?? manner.control ?? manner.recording,
      historyPath: () => this.folder.historyPath(),
    }).catch((error: Error) => void (this.unfinished ??= `The harness could not run a trial: ${error.message}`));
    if (!outcome) {
      if (stop.signal.aborted) this.unfinished ??= String(stop.signal.reason);
      return undefined;
    }
    if (outcome.brokenOff?.blame === 'stray')
      stop.abort('The run was stopped, because a consumer connected to something outside the harness.');
    const { judgement, history, durationMs } = outcome;
    const result = {
      ...place,
      ...judgement,
      history: relative(this.folder.out, history),
      faults: scenario.faults ?? [],
      durationMs,
    };
    const seen = new Map<string, number>();
    const some = judgement.anomalies.filter(({ kind, effect }) => {
      const key = `${kind} ${effect}`;
      return seen.set(key, (seen.get(key) ?? 0) + 1).get(key)! <= EXPLAINED_PER_KIND;
    });
    const explanations = await explainStored(history, some);
    const tried = {
      scenario,
      result,
      outcome,
      findings: some.map((anomaly, index) => ({ ...anomaly, ...explanations[index]! })),
    };
    this.trials.push(tried);
    return tried;
  }
}
