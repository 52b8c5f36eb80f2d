import type { RunResult, ScenarioResult } from '../harness/history/result.ts';
import { escapeMarkup, oneLine } from './text.ts';
import {
  kindsOf,
  outcomeOf,
  partialNotice,
  reproCommand,
  settingOf,
  type Status,
  statusOf,
  titleOf,
} from './wording.ts';

/** One test case for each scenario. Inconclusive is an error, so that no CI system takes it for a pass. */
export function renderJunit(result: RunResult, outDir: string): string {
  const count = (status: Status): number => result.scenarios.filter((each) => statusOf(each) === status).length;
  const cases = result.scenarios.map((scenario) => testCase(scenario, outDir));
  const notice = partialNotice(result);
  if (notice) {
    const error = element('error', { type: 'partial', message: notice });
    cases.push(element('testcase', { name: 'The run is complete', classname: 'ackproof', time: 0 }, error));
  }
  const totals = {
    name: 'ackproof',
    tests: cases.length,
    failures: count('unexpected'),
    errors: count('inconclusive') + (notice ? 1 : 0),
    time: seconds(result.durationMs),
  };
  const properties = Object.entries({
    runtime: settingOf(result, 'runtime'),
    seed: settingOf(result, 'seed'),
    ...result.versions,
  }).map(([name, value]) => element('property', { name, value }));
  const suite = element(
    'testsuite',
    { ...totals, skipped: count('not-run'), timestamp: result.startedAt.slice(0, 19) },
    ['', element('properties', {}, properties.join('')), ...cases, ''].join('\n'),
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', totals, `\n${suite}\n`)}\n`;
}

function testCase(scenario: ScenarioResult, outDir: string): string {
  const { name, file, broker, reason, anomalies, limits, durationMs } = scenario;
  const findings = anomalies.map((finding) =>
    [
      titleOf(finding),
      ...finding.story.map((line) => `  ${line}`),
      `Cause: ${finding.cause}`,
      `Remedy: ${finding.remedy}`,
      `Repeat: ${reproCommand(finding, outDir)}`,
    ].join('\n'),
  );
  const message = outcomeOf(scenario);
  const text = escapeMarkup([message, reason, ...findings, limits.join('\n')].filter(Boolean).join('\n\n'));
  const firstLine = reason?.split('\n')[0] ?? message;
  const body = {
    unexpected: element('failure', { type: kindsOf(anomalies).join(',') || 'pass', message }, text),
    inconclusive: element('error', { type: 'inconclusive', message: firstLine }, text),
    'not-run': element('skipped', { message: firstLine }),
    shown: element('system-out', {}, text),
    passed: element('system-out', {}, text),
  }[statusOf(scenario)];
  return element('testcase', { name, classname: `ackproof.${broker}`, file, time: seconds(durationMs) }, body);
}

/** `content` is markup. */
function element(name: string, attributes: Record<string, string | number>, content = ''): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeMarkup(oneLine(String(value)))}"`);
  return `<${name}${pairs.join('')}>${content}</${name}>`;
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}
