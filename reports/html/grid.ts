// The sweep grid: every step of handling a message against every fault.
import { plural } from '../../harness/history/describe.ts';
import { type ScenarioResult, type Sweep, SWEEPS, type TrialResult } from '../../harness/history/result.ts';
import { decisiveTrials } from './evidence.ts';
import { html, type Html } from './markup.ts';
import { findingOf, observe, SWEEP_FAMILIES } from './semantics.ts';
import { badge, groupBy, scrolling, type View } from './view.ts';

const WHAT_IT_DOES: Record<Sweep, string> = {
  crash: 'SIGKILL',
  error: 'refused, or reply lost',
  stall: 'another replica takes over',
  terminate: 'SIGTERM',
  twin: 'same body again',
};

export function isSwept({ trialResults }: ScenarioResult): boolean {
  return trialResults.some(({ cell }) => cell);
}

export function renderGrid(view: View, scenario: ScenarioResult): Html {
  const trials = decisiveTrials(scenario);
  const cells = [...trials.flatMap(({ cell }) => cell ?? []), ...scenario.notApplicable];
  const sweeps = SWEEPS.filter((sweep) => cells.some((cell) => cell.sweep === sweep));
  const rows = groupBy(
    cells.toSorted((a, b) => a.row - b.row),
    ({ row, step }) => `${row} ${step}`,
  );
  const table = html`<table class="grid">
    <thead>
      <tr>
        <th scope="col">Step</th>
        ${sweeps.map((sweep) => html`<th scope="col">${SWEEP_FAMILIES[sweep]} <small>${WHAT_IT_DOES[sweep]}</small></th>`)}
      </tr>
    </thead>
    <tbody>
      ${[...rows.values()].map(
        (row) =>
          html`<tr>
            <th scope="row"><code>${row[0]?.step}</code></th>
            ${sweeps.map((sweep) => {
              const tried = trials.filter(({ cell }) => cell?.sweep === sweep && row.includes(cell));
              const skipped = scenario.notApplicable.find((cell) => cell.sweep === sweep && row.includes(cell));
              if (tried.length > 0) return renderCell(view, scenario, tried);
              return html`<td class="empty" title="${skipped?.reason}">${skipped ? 'not applicable' : 'not run'}</td>`;
            })}
          </tr>`,
      )}
    </tbody>
  </table>`;
  return scrolling('Sweep grid', table);
}

function renderCell(view: View, scenario: ScenarioResult, trials: TrialResult[]): Html {
  const { status, kinds, trial } = observe(scenario, trials);
  const alike = trials.filter(({ verdict }) => verdict === trial.verdict);
  const evidence = findingOf(scenario, trials) ?? trial;
  const count =
    alike.length < trials.length ? `${alike.length} of ${trials.length} trials` : plural(trials.length, 'trial');
  return html`<td title="${alike.map(({ cell }) => cell?.variant).join('; ')}">
    ${view.link(evidence, badge(status, kinds.join(', ') || trial.verdict))} <small>${count}</small>
  </td>`;
}
