import { writeFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { causeKey } from '../check/fold.ts';
import type { Anomaly, Explanation, Finding } from '../history/result.ts';
import type { Tried } from './audit.ts';
import type { ScenarioFolder } from './out-folder.ts';
import { reproText } from './repro.ts';

export type Explained = Anomaly & Explanation;

/** Each distinct cause once, with a repro file of the simplest trial that showed it. */
export async function collectFindings(trials: Tried[], folder: ScenarioFolder): Promise<Finding[]> {
  const findings = new Map<string, Finding>();
  const effort = ({ outcome, scenario, result }: Tried): number =>
    Number(outcome.cutShort) * 1e9 +
    result.faults.length * 1e6 +
    (scenario.messages.count ?? 0) * 1e3 +
    (result.cell?.row ?? 0);
  const counted = trials.filter(({ result }) => !result.superseded).sort((a, b) => effort(a) - effort(b));
  for (const tried of counted) {
    let repro: string | undefined;
    for (const [key, finding] of new Map(tried.findings.toReversed().map((each) => [causeKey(each), each]))) {
      const known = findings.get(key);
      if (known) known.trials++;
      else {
        if (!repro) {
          repro = await folder.reproPath(finding.causeId);
          await writeFile(repro, reproText(tried.scenario, repro, finding));
        }
        findings.set(key, { ...finding, repro: relative(folder.out, repro), history: tried.result.history, trials: 1 });
      }
    }
  }
  return [...findings.values()];
}
