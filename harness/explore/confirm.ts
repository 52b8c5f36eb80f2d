// A trial that skipped a timer can show a flaw that the timer would have prevented. Such a finding is tried again without the shortcut.
import { causeKey } from '../check/fold.ts';
import { readExcerpt } from '../check/stored.ts';
import { isWork, type HistoryEvent } from '../history/events.ts';
import type { Anomaly } from '../history/result.ts';
import { derive } from '../scenario/load.ts';
import type { Audit, Tried } from './audit.ts';

/** What an early redelivery can bring about, by running into a lease that would have expired by the real one. */
const LEASE_SYMPTOMS = ['lost', 'stuck', 'dead-lettered', 'poison-loop'];
/** Statements whose outcome cannot depend on the time. */
const TIMELESS = /^(begin|start|commit|end|rollback|insert\b(?!.*\b(select|do update)\b))/i;

function mayBeLease(events: HistoryEvent[], { kind, messageId = '' }: Anomaly): boolean {
  const forwarded = events.findIndex((event) => event.type === 'note' && event.note === 'fast-forward');
  if (forwarded === -1 || !LEASE_SYMPTOMS.includes(kind)) return false;
  const steps = events
    .filter((event) => event.type === 'step')
    .filter(({ ids, withheld }) => ids.includes(messageId) && !withheld);
  const deliveries = steps.filter((step) => step.kind === 'deliver');
  if (deliveries.length < 2) return false;
  const work = steps.slice(steps.indexOf(deliveries[1]!)).filter((step) => isWork(step) && !step.inferred);
  return !work.length || !work.every(({ label }) => TIMELESS.test(label));
}

/** Whether a fast-forward may be the cause of one of its anomalies. */
async function needsRealTimers({ outcome, result }: Tried): Promise<boolean> {
  const suspects = result.anomalies.filter(({ kind }) => LEASE_SYMPTOMS.includes(kind));
  if (!outcome.fastForwarded || !suspects.length) return false;
  const { events } = await readExcerpt(
    outcome.history,
    suspects.flatMap(({ messageId }) => messageId ?? []),
  );
  return suspects.some((anomaly) => mayBeLease(events, anomaly));
}

/** Gives the trials that count afterwards. */
export async function confirmFindings(audit: Audit, trials: Tried[]): Promise<Tried[]> {
  const repeated: Tried[] = [];
  const confirmed = new Set<string>();
  const causes = ({ findings }: Tried): string[] => findings.map(causeKey);
  const accept = (tried: Tried): void => causes(tried).forEach((cause) => confirmed.add(cause));
  const doubted = new Map<Tried, { realTimers: boolean }>();
  for (const tried of trials.filter(({ result }) => result.verdict === 'fail')) {
    const realTimers = await needsRealTimers(tried);
    if (realTimers || tried.outcome.cutShort) doubted.set(tried, { realTimers });
    else accept(tried);
  }

  const open = (): Tried[] =>
    [...doubted.keys()].filter((tried) => causes(tried).some((cause) => !confirmed.has(cause)));
  const repeat = async (tried: Tried): Promise<void> => {
    const scenario = doubted.get(tried)!.realTimers ? derive(tried.scenario, { fastForward: false }) : tried.scenario;
    doubted.delete(tried);
    const { role, round, cell } = tried.result;
    tried.result.superseded = 'unconfirmed';
    const again = await audit.attempt(scenario, { role, round, cell });
    if (!again) return;
    accept(again);
    repeated.push(again);
  };
  // One trial for each cause is enough where that confirms it. Otherwise each of the rest has to be tried.
  const oneForEachCause = new Map(
    open()
      .flatMap((tried) => causes(tried).map((cause) => [cause, tried] as const))
      .reverse(),
  );
  await Promise.all([...new Set(oneForEachCause.values())].map(repeat));
  await Promise.all(open().map(repeat));
  return [...trials, ...repeated].filter(({ result }) => !result.superseded);
}
