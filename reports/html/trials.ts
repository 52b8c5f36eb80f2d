import { describeFault, formatDuration } from '../../harness/history/describe.ts';
import type { ScenarioResult, TrialResult } from '../../harness/history/result.ts';
import { describeCounts } from '../wording.ts';
import { NO_HISTORY } from './finding.ts';
import { fileLink, html, type Html } from './markup.ts';
import { observe } from './semantics.ts';
import { badge, type View } from './view.ts';

const MOST_ANOMALIES = 5;

const SUPERSEDED = {
  spoiled: 'spoiled by the infrastructure, and run again',
  unconfirmed: 'run again to confirm its finding',
  shrunk: 'found by the search, and then shrunk',
};

export function renderTrials(view: View, scenario: ScenarioResult): Html {
  return html`<details class="trials" ${scenario.trials <= 4 && 'open'}>
    <summary>Each trial, with its charts</summary>
    ${scenario.trialResults.map((trial) => renderTrial(view, scenario, trial))}
  </details>`;
}

function renderTrial(view: View, scenario: ScenarioResult, trial: TrialResult): Html {
  const { status, kinds } = observe(scenario, [trial]);
  const { counts, recoveryMs, superseded } = trial;
  const faults = trial.faults.map(describeFault).join('; ') || (trial.role === 'control' ? 'control' : 'no fault');
  const charts = view.evidence.get(trial.history)?.charts;
  const notes = [
    ...trial.anomalies
      .slice(0, MOST_ANOMALIES)
      .map(({ kind, messageId, detail }) => `${kind}${messageId ? ` ${messageId}` : ''}: ${detail}`),
    ...trial.doubts,
  ];
  const facts = [
    describeCounts(counts),
    `took ${formatDuration(trial.durationMs)}`,
    ...(recoveryMs === undefined ? [] : [`time to recover: ${formatDuration(recoveryMs)}`]),
  ];
  return html`<details class="trial" id="${view.anchor(trial)}">
    <summary>
      ${badge(superseded ? 'not-run' : status, kinds.join(', ') || trial.verdict)} ${faults}
      ${superseded && html`<small>${SUPERSEDED[superseded]}</small>`}
    </summary>
    <p>${facts.join(' · ')} · ${fileLink(trial.history, 'history')}</p>
    ${notes.map((note) => html`<p class="note">${note}</p>`)}
    ${charts ? html`<div class="charts" data-charts="${JSON.stringify(charts)}"></div>` : NO_HISTORY}
  </details>`;
}
