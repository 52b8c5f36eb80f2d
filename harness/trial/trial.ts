// One fault schedule on fresh state, from leasing the servers to the verdict.
import { EFFECT_KINDS } from '../effects/settings.ts';
import { HISTORY_VERSION, type EndEvent, type Header, type HistoryEvent } from '../history/events.ts';
import type { Judgement } from '../history/result.ts';
import { fillSql } from '../scenario/placeholders.ts';
import type { Scenario } from '../scenario/schema.ts';
import { redactorFor } from '../scenario/secrets.ts';
import { until } from '../waiting.ts';
import { Ending, type Manner } from './ending.ts';
import { finalRead } from './final-read.ts';
import type { Lab } from './lab/lab.ts';
import { needsOfTrial } from './lab/needs.ts';
import type { Templates } from './landing.ts';
import { ScenarioMistake } from './mistake.ts';
import { Recorder } from './recorder.ts';
import { Rig, withNames, type Venue } from './rig.ts';
import { Surveyor } from './survey.ts';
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

export function headerOf(scenario: Scenario, control: boolean): Header {
  return {
    type: 'header',
    version: HISTORY_VERSION,
    scenario: scenario.name,
    broker: scenario.broker.kind,
    startedAt: new Date().toISOString(),
    control,
    faults: scenario.faults ?? [],
    effects: scenario.effects.map((effect) => ({
      name: effect.name,
      times: effect.times,
      kind: EFFECT_KINDS.find((kind) => effect[kind]),
    })),
    observations: scenario.observe,
    ordered: scenario.order,
    allowDeadLetters: scenario.allowDeadLetters,
    maxDeliveries: scenario.maxDeliveries,
  };
}

const blame = (rig: Rig) => (error: Error) =>
  rig.breakOff(error.message, error instanceof ScenarioMistake ? 'scenario' : 'harness');

async function perform(rig: Rig, plan: TrialPlan): Promise<{ how: EndEvent['how']; cutShort: boolean }> {
  const { scenario, recorder, session, schedule, consumers, workload, ownProducer, landing, stopped } = rig;
  const begin = async (): Promise<void> => {
    if (scenario.seed.once) await landing.run('seed.once', fillSql(scenario.seed.once as string, rig.names));
    // A power loss is to take messages, not the set-up.
    if (scenario.losesPower) await Promise.all(rig.brokerSite.site.servers.map((server) => server.syncDisk()));
    schedule.startClock();
    await (ownProducer ? ownProducer.publish(await workload.announceAll()) : workload.publishAll());
  };
  const backlog = scenario.messages.pace === 'backlog';
  if (backlog) {
    await begin();
    // A consumer cannot be expected to start while the broker is down.
    await until(() => !schedule.inForce, Infinity, stopped);
  }
  const subscribed = consumers.start();
  // Meanwhile, so that the first message need not wait for a connection.
  if (!ownProducer) workload.connect();
  await subscribed;
  let published = backlog;
  const publishing = backlog
    ? undefined
    : begin()
        .catch(blame(rig))
        .finally(() => (published = true));
  const surveyor = new Surveyor(scenario, landing, session, recorder);
  const ending = new Ending({
    ...plan,
    scenario,
    recorder,
    surveyor,
    session,
    schedule,
    consumers,
    workload,
    stopped,
    published: () => published,
  });
  const how = await ending.reach();
  await publishing;
  return { how, cutShort: ending.cutShort };
}

/** `tidied` resolves when the servers are fit for another trial, or have been discarded. */
async function runOn(
  venue: Venue,
  plan: TrialPlan,
  handBackJob: () => void,
): Promise<{ outcome: TrialOutcome; tidied: Promise<void> }> {
  const scenario = withNames(plan.scenario);
  const history = plan.historyPath();
  const options = { handlerSteps: plan.habits.steps, keepEvents: plan.keepEvents ?? false };
  const recorder = new Recorder(history, headerOf(scenario, plan.control), redactorFor(scenario), options);
  const rig = new Rig(venue, scenario, recorder, plan.habits, plan.templates);
  const watchdog = new Watchdog(rig, plan.signal, handBackJob);

  const opened = await rig.open(`${history}.input`).then(() => true, blame(rig));
  const performed = opened ? await perform(rig, plan).catch(blame(rig)) : undefined;
  const hints = plan.control
    ? [...rig.hints.standing, ...(rig.brokenOff ? [] : rig.hints.unseen(scenario.effects))]
    : [];
  for (const reason of hints) recorder.record({ type: 'trouble', reason });
  if (performed?.how === 'deadline') await watchdog.checkForHang();
  rig.schedule.disarm();
  await rig.schedule.healed();
  if (opened) await rig.stopClients().catch(blame(rig));
  await rig.lookForStrays().catch(blame(rig));
  // Also after trouble: a violation that was really seen still counts.
  if (opened && recorder.ledger.entries.size)
    await finalRead(scenario, rig.landing, rig.session, recorder).catch(blame(rig));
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
