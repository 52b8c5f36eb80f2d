import { formatDuration, plural } from '../../harness/history/describe.ts';
import type { ScenarioResult } from '../../harness/history/result.ts';
import { nameOf, outcomeOf, describeRounds, statusOf } from '../wording.ts';
import { renderDiagram } from './diagram.ts';
import { decisiveTrials, lifeIn } from './evidence.ts';
import { renderFinding } from './finding.ts';
import { isSwept, renderGrid } from './grid.ts';
import { html, type Html } from './markup.ts';
import { renderTrials } from './trials.ts';
import { badge, groupBy, MYTH, type View } from './view.ts';

export function renderScenario(view: View, scenario: ScenarioResult): Html {
  const { broker, description, myth, reason, tags, file } = scenario;
  const status = statusOf(scenario);
  const mended = view.mendedBy(scenario);
  const open = view.result.scenarios.length === 1 || status === 'unexpected' || status === 'inconclusive';
  const facts = [
    file,
    plural(scenario.search?.trials ?? decisiveTrials(scenario).length, 'trial'),
    describeRounds(scenario),
    formatDuration(scenario.durationMs),
    ...tags,
  ];
  return html`<details
    class="scenario"
    id="${view.anchor(scenario)}"
    data-status="${status}"
    data-broker="${broker}"
    ${open && 'open'}
  >
    <summary>
      <h3>${nameOf(scenario)}</h3>
      <small>${broker}</small> ${myth !== undefined && !scenario.fixes && MYTH} ${badge(status, outcomeOf(scenario))}
    </summary>
    <p class="muted">${facts.filter(Boolean).join(' · ')}</p>
    ${description !== undefined && html`<p>${description}</p>`}
    ${myth !== undefined && html`<p class="callout myth"><b>A widespread belief, and wrong:</b> ${myth}</p>`}
    ${mended && html`<p>This mends: ${view.link(mended, nameOf(mended))}</p>`}
    ${reason !== undefined && html`<pre class="callout ${status}">${reason}</pre>`}
    ${isSwept(scenario) && renderGrid(view, scenario)}
    ${scenario.anomalies.map((finding) => renderFinding(view, scenario, finding))}
    ${scenario.anomalies.length === 0 && renderSample(view, scenario)} ${renderCoverage(scenario)}
    ${scenario.trials > 0 && renderTrials(view, scenario)}
  </details>`;
}

/** The evidence of a schedule that found nothing: the message that its fault was aimed at. */
function renderSample(view: View, scenario: ScenarioResult): Html | false {
  const life = lifeIn(
    view.evidence,
    decisiveTrials(scenario).find(({ role }) => role === 'schedule'),
  );
  return life?.id !== undefined && renderDiagram(life);
}

function renderCoverage(scenario: ScenarioResult): Html | false {
  const skipped = [...groupBy(scenario.notApplicable, ({ sweep, reason }) => `${sweep}: ${reason}`)].map(
    ([why, cells]) => `Not applicable, ${why} (${[...new Set(cells.map(({ step }) => step))].join('; ')})`,
  );
  const limits = [...scenario.limits, ...skipped];
  return (
    limits.length > 0 &&
    html`<h4>What this does not cover</h4>
      <ul class="limits">
        ${limits.map((limit) => html`<li>${limit}</li>`)}
      </ul>`
  );
}
