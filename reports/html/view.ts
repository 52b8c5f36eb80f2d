// What each part of the page is given, and how the parts link to one another.
import { createHash } from 'node:crypto';
import type { Finding, RunResult, ScenarioResult, TrialResult } from '../../harness/history/result.ts';
import { STATUS, type Status } from '../wording.ts';
import type { Evidence } from './evidence.ts';
import { html, type Html } from './markup.ts';

export class View {
  readonly result: RunResult;
  readonly evidence: Evidence;
  readonly outDir: string;
  readonly #anchors = new Map<ScenarioResult | TrialResult | Finding, string>();

  constructor(result: RunResult, evidence: Evidence, outDir: string) {
    this.result = result;
    this.evidence = evidence;
    this.outDir = outDir;
    // Made from names, not places, so that a link to a finding still works in tomorrow's report.
    const taken = new Set<string>();
    const name = (part: ScenarioResult | TrialResult | Finding, wanted: string): string => {
      while (taken.has(wanted)) wanted += '-';
      taken.add(wanted);
      this.#anchors.set(part, wanted);
      return wanted;
    };
    for (const scenario of result.scenarios) {
      const anchor = name(scenario, `s-${shortHash(scenario.broker, scenario.name)}`);
      scenario.trialResults.forEach((trial, index) => name(trial, `${anchor}-trial-${index + 1}`));
      for (const each of scenario.anomalies) name(each, `${anchor}-${shortHash(each.kind, each.effect, each.causeId)}`);
    }
  }

  anchor(part: ScenarioResult | TrialResult | Finding): string | undefined {
    return this.#anchors.get(part);
  }

  link(part: ScenarioResult | TrialResult | Finding, text: string | Html): Html {
    return html`<a href="#${this.anchor(part)}">${text}</a>`;
  }

  /** The failing scenario that this one mends. One name may stand for a scenario on several brokers. */
  mendedBy(fix: ScenarioResult): ScenarioResult | undefined {
    const named = this.result.scenarios.filter(({ name }) => name === fix.fixes);
    return named.find(({ broker }) => broker === fix.broker) ?? named[0];
  }

  fixesOf(scenario: ScenarioResult): ScenarioResult[] {
    return this.result.scenarios.filter((fix) => fix.fixes === scenario.name && this.mendedBy(fix) === scenario);
  }
}

function shortHash(...parts: (string | undefined)[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 6);
}

/** A mark and words, so that the colour is never all there is. */
export function badge(status: Status, words = STATUS[status].words): Html {
  return html`<span class="badge ${status}"><b aria-hidden="true">${STATUS[status].mark}</b>&nbsp;${words}</span>`;
}

export const MYTH = html`<span class="badge myth"><b aria-hidden="true">⚠</b> wrong belief</span>`;

/** For a table or a diagram that may be wider than the screen. It can be scrolled from the keyboard. */
export function scrolling(label: string, content: Html): Html {
  return html`<div class="scroll" role="group" aria-label="${label}" tabindex="0">${content}</div>`;
}

export function groupBy<Item, Key>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
