// One fault schedule on fresh state, from leasing the servers to the verdict.
import type { HistoryEvent } from '../history/events.ts';
import type { Judgement } from '../history/result.ts';
import type { Scenario } from '../scenario/schema.ts';
import type { Manner } from './ending.ts';
import { finalRead } from './final-read.ts';
import type { Lab } from './lab/lab.ts';
import { needsOfTrial } from './lab/needs.ts';
import type { Templates } from './landing.ts';
import { withNames } from './names.ts';
import { perform } from './perform.ts';
import { Recorder } from './recorder.ts';
import { Rig, type Venue } from './rig.ts';
import { Watchdog } from './watchdog.ts';

export interface TrialPlan extends Manner {
  scenario: Scenario;
  /** Called when the trial begins. */
  historyPath(): string;
  templates: Templates;
  /** Breaks the trial off. One that has not begun does not run. */
  signal: AbortSignal;
  keepEvents?: boolean;
  /** Called on a violation, while the servers still hold the trial's state. */
  inspect?: (rig: Rig) => Promise<void>;
}

export interface TrialOutcome {
  judgement: Judgement;
  history: string;
  durationMs: number;
  events: HistoryEvent[];
  /** Indexes into the scenario's faults: those that did not fire, or had no effect. */
  unfired: number[];
  cutShort: boolean;
  fastForwarded: boolean;
  brokenOff: Rig['brokenOff'];
}

/** `tidied` resolves when the servers are fit for another trial, or have been discarded. */
async function runOn(
  venue: Venue,
  plan: TrialPlan,
  handBackJob: () => void,
): Promise<{ outcome: TrialOutcome; tidied: Promise<void> }> {
  const scenario = withNames(plan.scenario);
  const history = plan.historyPath();
  const recorder = new Recorder(history, scenario, plan);
  const rig = new Rig(venue, scenario, recorder, plan.habits, plan.templates);
  const watchdog = new Watchdog(rig, plan.signal, handBackJob);

  const opened = await rig.open(`${history}.input`).then(() => true, rig.fail);
  const performed = opened ? await perform(rig, plan).catch(rig.fail) : undefined;
  const hints = plan.control
    ? [...rig.hints.standing, ...(rig.brokenOff ? [] : rig.hints.unseen(scenario.effects))]
    : [];
  for (const reason of hints) recorder.record({ type: 'trouble', reason });
  // What is missing is held against the consumer only if its servers still answer.
  if (performed && !performed.complete && !rig.brokenOff) await watchdog.checkForHang();
  rig.schedule.disarm();
  await rig.schedule.healed();
  if (opened) await rig.stopClients().catch(rig.fail);
  await rig.lookForStrays().catch(rig.fail);
  // Also after trouble: a violation that was really seen still counts.
  if (opened && recorder.ledger.entries.size)
    await finalRead(scenario, rig.landing, rig.session, recorder).catch(rig.fail);
  watchdog.stop();
  recorder.record({ type: 'end', how: rig.brokenOff ? 'stopped' : (performed?.how ?? 'stopped') });

  const judgement = recorder.checker.judge();
  const unwritten = await recorder
    .close()
    .catch((error: Error) => `the history could not be written: ${error.message}`);
  if (unwritten) {
    judgement.doubts.push(unwritten);
    if (judgement.verdict === 'pass') judgement.verdict = 'inconclusive';
  }
  if (judgement.verdict === 'fail') await plan.inspect?.(rig);
  const outcome = {
    judgement,
    history,
    durationMs: Math.round(recorder.now()),
    events: recorder.events ?? [],
    unfired: rig.schedule.unfired,
    cutShort: performed?.cutShort ?? false,
    fastForwarded: recorder.ledger.fastForwarded,
    brokenOff: rig.brokenOff,
  };
  return { outcome, tidied: rig.close() };
}

/** Undefined if it was called off before it began. Throws only if the servers cannot be started. */
export async function runTrial(lab: Lab, plan: TrialPlan): Promise<TrialOutcome | undefined> {
  const needs = needsOfTrial(plan.scenario);
  while (!plan.signal.aborted) {
    const [brokerSite, dependencySite] = await Promise.all([
      lab.brokerSite(plan.scenario),
      lab.dependencySite(plan.scenario),
    ]);
    const onBroker = await brokerSite.site.lease(needs.brokerAlone ? 'all' : needs.slots);
    const onDependencies = await dependencySite.site.lease(needs.databaseAlone ? 'all' : needs.slots - 1);
    const venue = {
      lab,
      brokerSite,
      brokerSlots: onBroker.slots,
      brokerAlone: needs.brokerAlone,
      dependencySite,
      dependencySlots: onDependencies.slots,
    };
    const handBackJob = await lab.takeJob();
    let tidied = Promise.resolve();
    try {
      // While it waited, the trial before it may have spoiled the servers.
      const spoiled = brokerSite.site.retired || dependencySite.site.retired;
      if (spoiled || plan.signal.aborted) continue;
      const ran = await runOn(venue, plan, handBackJob);
      tidied = ran.tidied;
      return ran.outcome;
    } finally {
      // The verdict does not wait for the tidying up. Only a trial that needs these slots does.
      handBackJob();
      void tidied.then(() => (onDependencies.release(), onBroker.release()));
    }
  }
  return undefined;
}
