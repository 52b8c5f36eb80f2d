import { type Life, only } from '../../harness/check/life.ts';
import { formatDuration, plural, shorten } from '../../harness/history/describe.ts';
import type { Finding, ScenarioResult, TrialResult } from '../../harness/history/result.ts';
import { nameOf, reproCommand, statusOf, titleOf } from '../wording.ts';
import { renderDiagram } from './diagram.ts';
import { decisiveTrials, lifeIn } from './evidence.ts';
import { fileLink, html, type Html } from './markup.ts';
import { familyOf } from './semantics.ts';
import { badge, type View } from './view.ts';

const LOG_LINES_EACH_SIDE = 10;

export const NO_HISTORY = html`<p class="muted">Its history is missing from this folder, or damaged.</p>`;

export function renderFinding(view: View, scenario: ScenarioResult, finding: Finding): Html {
  const trial = scenario.trialResults.find(({ history }) => history === finding.history);
  const life = lifeIn(view.evidence, trial, finding.messageId);
  const fixes = view.fixesOf(scenario).flatMap((fix) => renderFix(view, fix, trial));
  const diagram = life ? renderDiagram(life) : NO_HISTORY;
  return html`<article class="finding ${statusOf(scenario)}" id="${view.anchor(finding)}" tabindex="-1">
    <h4>${view.link(finding, titleOf(finding))} <small>in ${plural(finding.trials, 'trial')}</small></h4>
    ${
      fixes.length > 0
        ? html`<div class="side-by-side">
            <figure>
              <figcaption>${badge(statusOf(scenario), 'the failure')} ${nameOf(scenario)}</figcaption>
              ${diagram}
            </figure>
            ${fixes}
          </div>`
        : diagram
    }
    <dl>
      <dt>Why</dt>
      <dd>${finding.cause}</dd>
      <dt>What to change</dt>
      <dd>${finding.remedy}</dd>
      <dt>What happened</dt>
      <dd>
        <ol class="story">
          ${finding.story.map((line) => html`<li>${line}</li>`)}
        </ol>
      </dd>
      ${life && [renderMessage(life), renderLog(life)]}
      <dt>Repeat it</dt>
      <dd class="command">
        <code>${reproCommand(finding, view.outDir)}</code><button type="button" data-copy>Copy</button>
        ${fileLink(finding.repro, 'repro file')} ${trial && view.link(trial, 'charts')}
      </dd>
    </dl>
  </article>`;
}

/** The fix under the same fault, or the nearest one that it met. */
function renderFix(view: View, fix: ScenarioResult, failing: TrialResult | undefined): Html[] {
  const trials = decisiveTrials(fix).filter(({ role }) => role !== 'control');
  const trial =
    trials.find(({ faults }) => JSON.stringify(faults) === JSON.stringify(failing?.faults)) ??
    trials.find((each) => failing && familyOf(each) === familyOf(failing)) ??
    trials[0];
  const life = lifeIn(view.evidence, trial);
  if (!life?.id) return [];
  return [
    html`<figure>
      <figcaption>${badge(statusOf(fix), 'the fix')} ${view.link(fix, nameOf(fix))}</figcaption>
      ${renderDiagram(life)}
    </figure>`,
  ];
}

function renderMessage(life: Life): Html | false {
  const body = only('message', life.own)[0]?.body;
  return (
    life.id !== undefined &&
    html`<dt>Message</dt>
      <dd><code>${life.id}</code> ${body !== undefined && html`<pre>${body}</pre>`}</dd>`
  );
}

/** Around the fault, or without one, around the message's last step. */
function renderLog(life: Life): Html {
  const moment = (life.faults[0]?.event ?? life.steps.at(-1))?.t ?? 0;
  const logs = only('log', life.all);
  const lines = [
    ...logs.filter(({ t }) => t <= moment).slice(-LOG_LINES_EACH_SIDE),
    ...logs.filter(({ t }) => t > moment).slice(0, LOG_LINES_EACH_SIDE),
  ].map(({ t, by, text }) => `${formatDuration(t).padStart(7)}  ${by}  ${shorten(text, 400)}`);
  return html`<dt>Consumer's log</dt>
    <dd>
      ${lines.length > 0 ? html`<pre>${lines.join('\n')}</pre>` : html`<span class="muted">It printed nothing.</span>`}
    </dd>`;
}
