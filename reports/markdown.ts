import { formatDuration } from '../harness/history/describe.ts';
import type { RunResult, ScenarioResult } from '../harness/history/result.ts';
import type { Change } from './baseline.ts';
import { escapeMarkdown, printable } from './text.ts';
import {
  nameOf,
  outcomeOf,
  partialNotice,
  reproCommand,
  settingOf,
  STATUS,
  statusOf,
  tallyOf,
  titleOf,
} from './wording.ts';

/** A summary for a CI job's page: what needs attention first, and the rest folded away. */
export function renderMarkdown(result: RunResult, outDir: string, changes?: Change[]): string {
  const versions = Object.entries(result.versions).map(([name, version]) => `${name} ${version}`);
  const facts = [
    formatDuration(result.durationMs),
    `${settingOf(result, 'runtime')} runtime`,
    `seed ${settingOf(result, 'seed')}`,
    ...versions,
  ];
  const notice = partialNotice(result);
  const blocks = [
    `## ackproof: ${tallyOf(result)}`,
    ...(notice ? [`**${escapeMarkdown(notice)}**`] : []),
    escapeMarkdown(facts.join(', ')),
    ...(changes ? ['### Since the baseline', changes.map(changeItem).join('\n') || 'Nothing has changed.'] : []),
    ...result.scenarios.filter(({ asExpected }) => !asExpected).flatMap((scenario) => tell(scenario, outDir)),
    '<details><summary>All scenarios</summary>',
    ['| | Scenario | Broker | Outcome | Trials |', '|---|---|---|---|--:|', ...result.scenarios.map(row)].join('\n'),
    '</details>',
  ];
  return `${blocks.join('\n\n')}\n`;
}

function changeItem({ kind, scenario, detail }: Change): string {
  return `- **${kind}**: ${escapeMarkdown(`${nameOf(scenario)} (${scenario.broker}, ${detail})`)}`;
}

function row(scenario: ScenarioResult): string {
  const cells = [nameOf(scenario), scenario.broker, outcomeOf(scenario)].map(escapeMarkdown);
  return `| ${[STATUS[statusOf(scenario)].mark, ...cells, scenario.trials].join(' | ')} |`;
}

function tell(scenario: ScenarioResult, outDir: string): string[] {
  return [
    `### ${STATUS[statusOf(scenario)].mark} ${escapeMarkdown(scenario.name)}`,
    escapeMarkdown(`On ${scenario.broker}, ${outcomeOf(scenario)}`),
    ...(scenario.reason ? [codeBlock(scenario.reason)] : []),
    ...scenario.anomalies.flatMap((finding) => [
      `**${escapeMarkdown(titleOf(finding))}**`,
      codeBlock(finding.story.join('\n')),
      `Cause: ${escapeMarkdown(finding.cause)}`,
      `Remedy: ${escapeMarkdown(finding.remedy)}`,
      codeBlock(reproCommand(finding, outDir)),
    ]),
  ];
}

/** Indented, since no text can break out of that as it can out of a fence. */
function codeBlock(text: string): string {
  return printable(text).trimEnd().replace(/^/gm, '    ');
}
