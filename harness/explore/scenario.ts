// What is run for one scenario: its build, a control, and then its schedule or its sweeps.
import { derive } from '../scenario/load.ts';
import { habitsOf } from '../trial/habits.ts';
import { needsOfTrial } from '../trial/lab/needs.ts';
import type { Audit, Tried } from './audit.ts';
import { build } from './build.ts';
import { confirmFindings } from './confirm.ts';
import { tellControl } from './control-story.ts';
import { sweep, withWorkload } from './sweep.ts';

/** One ordinary message and no fault. Undefined where nothing further can be learnt. */
export async function runControl(audit: Audit, recording: boolean): Promise<Tried | undefined> {
  const { scenario, run } = audit;
  for (const ability of needsOfTrial(scenario).abilities) {
    const lack = await run.lab.runtime.lacks(ability);
    if (lack) [audit.notRun, audit.unfinished] = [true, `This machine cannot do ${ability}: ${lack}`];
  }
  if (audit.notRun) return undefined;
  await build(run, scenario)?.catch((error: Error) => (audit.unfinished = `consumer.build: ${error.message}`));
  if (audit.unfinished) return undefined;

  const pace = scenario.messages.pace === 'backlog' ? 'backlog' : undefined;
  const plain = derive(withWorkload(scenario, { count: 1, pace }, []), { observe: undefined, invariants: undefined });
  const control = await audit.attempt(plain, { role: 'control' }, { control: true, recording });
  if (!control) return undefined;
  const { doubts } = control.result;
  // One that was broken off has said why already.
  if (doubts.length && !control.outcome.brokenOff) doubts.push(tellControl(control.outcome.events));
  if (doubts.length) return undefined;
  audit.habits = habitsOf(control.outcome.events);
  return control;
}

export async function auditScenario(audit: Audit): Promise<void> {
  const { scenario, run } = audit;
  const control = await runControl(audit, !scenario.faults);
  if (!control) return;
  if (!scenario.faults && control.result.verdict === 'fail') {
    audit.limits.add('It fails even without faults, so none was tried.');
    return;
  }
  if (!scenario.faults)
    audit.limits.add('A sweep tries one fault at a time at the steps that it saw, and proves nothing beyond that.');
  const runRound = async (round: number): Promise<void> => {
    if (scenario.faults) await audit.attempt(scenario, { role: 'schedule', round });
    else await sweep(audit, control, round);
    await confirmFindings(
      audit,
      audit.trials.filter(({ result }) => result.round === round && !result.superseded),
    );
  };
  await Promise.all(Array.from({ length: run.repeat }, (_, index) => runRound(index + 1)));
}
