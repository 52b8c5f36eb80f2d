// Tries the scenario's sweeps at every step: on a process's first message, and on one in the middle of a batch.
import { createHash } from 'node:crypto';
import { derive } from '../scenario/load.ts';
import type { Scenario, Written } from '../scenario/schema.ts';
import { sweepsOf } from '../scenario/uses.ts';
import type { Audit, Tried } from './audit.ts';
import { handlerSteps } from './steps.ts';
import { planSweeps, type Recording, type SweepTrial } from './sweeps.ts';

const BATCH = { least: 3, most: 50 };

/** The scenario with ordinary messages only, and another schedule. */
export function withWorkload(scenario: Scenario, messages: Written, faults: Written[]): Scenario {
  const plain = { ...(scenario.written.messages as Written), except: undefined, every: undefined };
  return derive(scenario, { messages: { ...plain, ...messages }, faults, sweep: undefined });
}

/** Goes by the step's own name, so that no trial falls between shards whose recordings differ. */
function share(trials: SweepTrial[], shard: { index: number; of: number } | undefined): SweepTrial[] {
  if (!shard) return trials;
  return trials.filter((trial) => {
    const start = createHash('sha1').update(trial.cell.step).digest().readUInt16BE();
    const place = trials.filter(({ step }) => step === trial.step).indexOf(trial);
    return (start + place) % shard.of === shard.index - 1;
  });
}

/**
 * Most flaws show in a crash just after something has lasted, or just before if the message is acknowledged already.
 * Then the long wait, so that the rest run beside it.
 */
function urgency({ step, faults }: SweepTrial): number {
  const lasts = step.commits === true || step.kind === 'output';
  if (lasts && faults[0]?.[step.alreadyAcked ? 'before' : 'after'] && faults[0].do === 'kill') return 2;
  return faults.length > 1 ? 1 : 0;
}

export async function sweep(audit: Audit, control: Tried, round: number): Promise<void> {
  const { scenario, habits } = audit;
  const rows: string[] = [];

  async function sweepAt(recorded: Tried, seq: number, position: Recording['position']): Promise<void> {
    const recording = { steps: handlerSteps(recorded.outcome.events, seq), position, habits };
    const planned = planSweeps(sweepsOf(scenario), recording, rows);
    if (round === 1) audit.notApplicable.push(...planned.notApplicable);
    const messages = recorded.scenario.written.messages as Written;
    const attempt = async ({ cell, faults, step }: SweepTrial): Promise<void> => {
      const tried = await audit.attempt(
        withWorkload(scenario, messages, faults),
        { role: 'sweep', round, cell },
        { hurried: true },
      );
      const neverCame = tried?.outcome.unfired.length && !tried.outcome.brokenOff;
      if (!neverCame || !step.inferred || tried.result.verdict === 'fail') return;
      audit.forget(tried);
      audit.notApplicable.push({
        ...cell,
        reason: 'it carries no id and did not come again, so it is background work',
      });
    };
    const trials = share(planned.trials, audit.run.shard).sort((a, b) => urgency(b) - urgency(a));
    await Promise.all(trials.map(attempt));
  }

  async function sweepBatch(batch: Promise<Tried | undefined>, count: number): Promise<void> {
    const recorded = await batch;
    if (recorded?.result.verdict === 'pass') await sweepAt(recorded, Math.ceil(count / 2), 'in a batch');
    else if (recorded) audit.limits.add('A batch did not pass even without faults, so no fault was tried in one.');
  }

  const count = Math.min(Math.max(scenario.messages.count ?? 0, BATCH.least), BATCH.most);
  const together = withWorkload(
    scenario,
    { count, pace: scenario.messages.pace === 'backlog' ? 'backlog' : 'together' },
    [],
  );
  await Promise.all([
    sweepAt(control, 1, 'first message'),
    sweepBatch(audit.attempt(together, { role: 'sweep', round }, { recording: true }), count),
  ]);
}
