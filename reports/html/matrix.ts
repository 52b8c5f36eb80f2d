// The semantics matrix: broker and configuration against fault.
import type { ScenarioResult, TrialResult } from '../../harness/history/result.ts';
import { nameOf, statusOf } from '../wording.ts';
import { decisiveTrials } from './evidence.ts';
import { html, type Html } from './markup.ts';
import { FAMILIES, type Family, familyOf, findingOf, observe, semanticsOf } from './semantics.ts';
import { badge, groupBy, MYTH, scrolling, type View } from './view.ts';

export function renderMatrix(view: View): Html {
  const brokers = groupBy(view.result.scenarios, ({ broker }) => broker);
  return html`<section id="matrix">
    <h2>Semantics matrix</h2>
    <p class="legend">
      What each configuration was seen to guarantee under each kind of fault. ${badge('passed')} ${badge('shown')}
      ${badge('unexpected')} ${badge('inconclusive')} <span class="badge"><b>·</b> not run</span>
    </p>
    ${[...brokers].map(([broker, scenarios]) => renderBroker(view, broker, scenarios))}
  </section>`;
}

function renderBroker(view: View, broker: string, scenarios: ScenarioResult[]): Html {
  const met = new Set(scenarios.flatMap(decisiveTrials).map(familyOf));
  const families = FAMILIES.filter((family) => met.has(family));
  // Each fix stands under the failure that it mends.
  const isFix = (scenario: ScenarioResult): boolean => {
    const mended = view.mendedBy(scenario);
    return mended?.broker === broker && !mended.fixes;
  };
  const rows = scenarios.flatMap((each) => (isFix(each) ? [] : [each, ...view.fixesOf(each).filter(isFix)]));
  const table = html`<table class="matrix">
    <thead>
      <tr>
        <th scope="col">${broker}</th>
        ${families.map((family) => html`<th scope="col">${family}</th>`)}
      </tr>
    </thead>
    <tbody>
      ${rows.map(
        (scenario) =>
          html`<tr data-scenario="${view.anchor(scenario)}">
            <th scope="row" class="${isFix(scenario) && 'fix'}">
              ${view.link(scenario, isFix(scenario) ? nameOfFix(view, scenario) : nameOf(scenario))}
              ${scenario.myth !== undefined && !scenario.fixes && MYTH}
            </th>
            ${renderCells(view, scenario, families)}
          </tr>`,
      )}
    </tbody>
  </table>`;
  return scrolling(`Semantics on ${broker}`, table);
}

/** Variants of one file share the start of their names, which the row above has already said. */
function nameOfFix(view: View, fix: ScenarioResult): string {
  const name = nameOf(fix);
  const start = name.slice(0, name.indexOf(': ') + 2);
  return name.includes(': ') && view.mendedBy(fix)?.name.startsWith(start) ? name.slice(start.length) : name;
}

function renderCells(view: View, scenario: ScenarioResult, families: Family[]): Html | Html[] {
  const trials = decisiveTrials(scenario);
  if (scenario.notRun || trials.length === 0) {
    return html`<td colspan="${families.length || 1}">${view.link(scenario, badge(statusOf(scenario)))}</td>`;
  }
  const byFamily = groupBy(trials, familyOf);
  return families.map((family) => renderCell(view, scenario, byFamily.get(family), byFamily.size === 1));
}

/** A cell that is `alone` in its row may spread over its empty neighbours. */
function renderCell(view: View, scenario: ScenarioResult, trials: TrialResult[] | undefined, alone: boolean): Html {
  if (!trials) return html`<td class="empty" title="not run">·</td>`;
  const observed = observe(scenario, trials);
  const evidence = findingOf(scenario, trials) ?? (observed.kinds.length > 0 ? observed.trial : scenario);
  return html`<td class="${alone && 'alone'}">
    ${view.link(evidence, badge(observed.status, semanticsOf(view, observed)))}
  </td>`;
}
