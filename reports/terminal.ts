// Results as the terminal shows them. No string that these functions return ends in a newline.
import { join } from 'node:path';
import { styleText } from 'node:util';
import { causeKey } from '../harness/check/fold.ts';
import { formatDuration, plural } from '../harness/history/describe.ts';
import type { Anomaly, Explanation, Judgement, RunResult, ScenarioResult } from '../harness/history/result.ts';
import type { Change } from './baseline.ts';
import { oneLine, printable } from './text.ts';
import {
  describeCounts,
  kindsOf,
  outcomeOf,
  nameOf,
  partialNotice,
  settingOf,
  reproCommand,
  describeRounds,
  STATUS,
  type Status,
  statusOf,
  tallyOf,
  titleOf,
} from './wording.ts';

type Style = 'green' | 'red' | 'yellow' | 'cyan' | 'dim' | 'bold';

const COLOURS: Record<Status, Style> = {
  passed: 'green',
  shown: 'cyan',
  unexpected: 'red',
  inconclusive: 'yellow',
  'not-run': 'yellow',
};

export function formatScenario(result: ScenarioResult, outDir: string): string {
  const status = statusOf(result);
  const facts = [
    result.broker,
    describeRounds(result),
    plural(result.trials, 'trial'),
    formatDuration(result.durationMs),
  ];
  const lines = [
    [
      paint(COLOURS[status], STATUS[status].mark),
      oneLine(nameOf(result)),
      paint(COLOURS[status], `[${outcomeOf(result)}]`),
      paint('dim', oneLine(facts.filter(Boolean).join(', '))),
    ].join(' '),
  ];
  if (result.reason) lines.push(...indent(printable(result.reason).trimEnd().split('\n')));
  if (status === 'shown') {
    const firsts = kindsOf(result.anomalies).map((kind) => result.anomalies.find((each) => each.kind === kind)!);
    lines.push(...indent(firsts.flatMap(({ story }) => story.map((line) => paint('dim', oneLine(line))))));
  } else {
    for (const finding of result.anomalies) {
      const seen = result.trials > 2 ? `, in ${plural(finding.trials, 'trial')}` : '';
      lines.push(
        '',
        ...indent([...tell(finding, seen), `${paint('bold', 'Repeat:')} ${oneLine(reproCommand(finding, outDir))}`]),
      );
    }
    if (result.anomalies.length > 0) lines.push('');
  }
  // A user's own audit is a sweep, and there the limits are part of the answer. The report has them for all.
  if (!result.asExpected || result.trialResults.some(({ role }) => role === 'sweep' || role === 'search')) {
    lines.push(...indent(result.limits.map((limit) => paint('dim', `Limit: ${oneLine(limit)}`))));
  }
  return lines.join('\n');
}

export function formatSummary(result: RunResult, outDir: string): string {
  const statuses = result.scenarios.map(statusOf);
  const worst = (['unexpected', 'inconclusive', 'not-run'] as const).find((status) => statuses.includes(status));
  const trials = result.scenarios.reduce((sum, scenario) => sum + scenario.trials, 0);
  const facts = `(${plural(trials, 'trial')}, ${formatDuration(result.durationMs)}, seed ${settingOf(result, 'seed')})`;
  const notice = partialNotice(result);
  return [
    ...(notice ? [paint('yellow', oneLine(notice))] : []),
    `${paint(COLOURS[worst ?? 'passed'], tallyOf(result))} ${paint('dim', oneLine(facts))}`,
    `Report: ${oneLine(join(outDir, 'index.html'))}`,
  ].join('\n');
}

export function formatChanges(changes: Change[]): string {
  const lines = changes.map(
    ({ kind, status, scenario, detail }) =>
      `${paint(COLOURS[status], kind)}: ${oneLine(`${nameOf(scenario)} (${scenario.broker}, ${detail})`)}`,
  );
  return lines.length > 0
    ? ['Since the baseline:', ...indent(lines)].join('\n')
    : 'Nothing has changed since the baseline.';
}

/** `explanations` are those of the judgement's anomalies, in the same order. Each distinct cause is told once. */
export function formatJudgement(
  { verdict, anomalies, doubts, counts }: Judgement,
  explanations: Explanation[],
): string {
  const status = ({ pass: 'passed', fail: 'unexpected', inconclusive: 'inconclusive' } as const)[verdict];
  const outcome = verdict === 'fail' ? `fail: ${kindsOf(anomalies).join(', ')}` : verdict;
  const lines = [
    `${paint(COLOURS[status], `${STATUS[status].mark} ${outcome}`)} ${paint('dim', describeCounts(counts))}`,
  ];
  lines.push(...indent(doubts.flatMap((doubt) => labelled('Doubt', doubt))));

  const groups = new Map<string, (Anomaly & Explanation)[]>();
  explanations.forEach((explanation, index) => {
    const finding = { ...anomalies[index]!, ...explanation };
    const key = causeKey(finding);
    groups.set(key, [...(groups.get(key) ?? []), finding]);
  });
  for (const [first, ...others] of groups.values()) {
    lines.push('', ...indent(tell(first!, others.length > 0 ? `, and at least ${others.length} more like it` : '')));
  }
  return lines.join('\n');
}

function tell(finding: Anomaly & Explanation, suffix: string): string[] {
  return [
    `${paint('bold', oneLine(titleOf(finding)))}${suffix}`,
    ...indent(finding.story.map(oneLine), 2),
    ...labelled('Cause', finding.cause),
    ...labelled('Remedy', finding.remedy),
  ];
}

/** Prose is wrapped to the terminal, under its label. A log keeps it on one line, for grep. */
function labelled(label: string, text: string): string[] {
  const width = process.stdout.isTTY ? Math.min(Math.max(process.stdout.columns - 13, 40), 108) : Infinity;
  const lines: string[] = [];
  for (const word of oneLine(text).split(' ')) {
    if (lines.length > 0 && lines.at(-1)!.length + word.length < width) lines[lines.length - 1] += ` ${word}`;
    else lines.push(word);
  }
  return lines.map((line, index) => `${paint('bold', (index === 0 ? `${label}:` : '').padEnd(7))} ${line}`);
}

function indent(lines: string[], width = 4): string[] {
  return lines.map((line) => ' '.repeat(width) + line);
}

function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}
