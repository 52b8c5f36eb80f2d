// Searches for a schedule of several faults that breaks the consumer, and shrinks the first that it finds.
import { setMaxListeners } from 'node:events';
import { rm } from 'node:fs/promises';
import { plural } from '../../history/describe.ts';
import type { Audit, Tried } from '../audit.ts';
import { confirmFindings } from '../confirm.ts';
import { causeKey } from '../../check/fold.ts';
import { runControl } from '../scenario.ts';
import { handlerSteps } from '../steps.ts';
import { scenarioOf, type Case } from './case.ts';
import { Generator, type Candidate } from './generator.ts';
import { shrink } from './shrink.ts';

/** A case may build on those at least this far before it. So a seed gives the same cases, whichever trial ends first. */
const WINDOW = 12;
/** Of trials that found nothing. More would only fill the disk. */
const KEPT_PASSES = 100;
const RATE_RUNS = 20;

async function discard(audit: Audit, tried: Tried): Promise<void> {
  audit.forget(tried);
  await rm(tried.outcome.history, { force: true });
}

/** The trial that counts for this one once it is confirmed, if that is a violation. */
async function confirmed(audit: Audit, tried: Tried): Promise<Tried | undefined> {
  const [standing] = await confirmFindings(audit, [tried]);
  return standing?.result.verdict === 'fail' ? standing : undefined;
}

async function hunt(
  audit: Audit,
  generator: Generator,
  budgetMs: number,
): Promise<{ found: Case; tried: Tried } | undefined> {
  const over = new AbortController();
  const signal = AbortSignal.any([over.signal, audit.run.stop.signal]);
  setMaxListeners(0, signal);
  const timer = setTimeout(() => over.abort('The search is over.'), budgetMs);
  let finding: { found: Case; tried: Tried } | undefined;
  const counts = { trials: 0, passes: 0 };

  const attempt = async (candidate: Candidate): Promise<() => void> => {
    const tried = await audit.attempt(
      scenarioOf(audit.scenario, candidate),
      { role: 'search' },
      { hurried: true, keepEvents: true, signal },
    );
    if (!tried) return () => undefined;
    const { outcome, result } = tried;
    const events = outcome.events.splice(0);
    const violation = result.verdict === 'fail' && !finding ? await confirmed(audit, tried) : undefined;
    if (violation && !finding) {
      finding = { found: candidate, tried: violation };
      over.abort('The search is over.');
    } else if (result.verdict === 'pass') {
      if (++counts.passes > KEPT_PASSES) await discard(audit, tried);
    } else if (
      outcome.brokenOff?.blame === 'interrupt' ||
      (result.verdict === 'inconclusive' && outcome.unfired.length && !outcome.brokenOff)
    ) {
      // A guess at a step that did not come is no doubt about the consumer.
      await discard(audit, tried);
    } else if (result.verdict === 'fail')
      for (const other of [tried, violation ?? tried]) other.result.superseded ??= 'shrunk';
    if (outcome.brokenOff) return () => undefined;
    counts.trials++;
    return () => generator.learn(candidate, events, outcome.unfired);
  };

  const running: Promise<() => void>[] = [];
  while (!signal.aborted && !audit.unfinished) {
    running.push(attempt(generator.next()));
    if (running.length >= WINDOW) (await running.shift()!)();
  }
  for (const learn of await Promise.all(running)) learn();
  clearTimeout(timer);
  const { tried, possible } = generator.coverage;
  audit.search = { trials: counts.trials, pairs: { tried, possible } };
  audit.limits.add(
    `The search ran ${plural(counts.trials, 'trial')}, and tried ${tried} of ${possible} pairs of step and fault. It proves nothing beyond those.`,
  );
  if (!finding && !counts.passes) audit.unfinished ??= 'No trial was finished within the budget.';
  return finding;
}

async function shrinkAndRate(audit: Audit, found: Case, original: Tried): Promise<void> {
  const wanted = causeKey(original.findings[0]!);
  const shows = (tried: Tried | undefined): tried is Tried =>
    tried?.findings.some((each) => causeKey(each) === wanted) ?? false;
  const run = (which: Case, hurried = true): Promise<Tried | undefined> =>
    audit.attempt(scenarioOf(original.scenario, which), { role: 'search' }, { hurried });
  const fails = async (which: Case): Promise<boolean> => {
    const tried = await run(which);
    if (tried) await discard(audit, tried);
    return shows(tried) && !tried.outcome.unfired.length;
  };
  const fired = { ...found, faults: found.faults.filter((_fault, index) => !original.outcome.unfired.includes(index)) };
  // Real brokers are not deterministic, so a simpler case has to show the anomaly three times running.
  const smallest = await shrink(
    fired,
    async (simpler) => (await fails(simpler)) && (await Promise.all([fails(simpler), fails(simpler)])).every(Boolean),
  );

  const [final, ...runs] = await Promise.all([
    run(smallest, false),
    ...Array.from({ length: RATE_RUNS }, () => fails(smallest)),
  ]);
  if (shows(final)) original.result.superseded = 'shrunk';
  else if (final) await discard(audit, final);
  if (!shows(final) || audit.run.stop.signal.aborted)
    return void audit.limits.add('The case could not be shrunk to one that repeats.');
  const rate = { failed: runs.filter(Boolean).length, of: RATE_RUNS };
  audit.search = { ...audit.search!, shrunk: { faults: smallest.faults.length, messages: smallest.count, ...rate } };
  const size = `${plural(smallest.faults.length, 'fault')} and ${plural(smallest.count, 'message')}`;
  audit.limits.add(`The case was shrunk to ${size}. It failed in ${rate.failed} of ${rate.of} runs.`);
}

export async function search(audit: Audit, seed: number, budgetMs: number): Promise<void> {
  const control = await runControl(audit, true);
  if (control?.result.verdict !== 'pass') return;
  const finding = await hunt(
    audit,
    new Generator(audit.scenario, handlerSteps(control.outcome.events, 1), seed),
    budgetMs,
  );
  if (finding) await shrinkAndRate(audit, finding.found, finding.tried);
}
