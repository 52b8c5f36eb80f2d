// index.html: one file that opens offline. It reads without its script, which adds search, charts and the theme switch.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { formatDuration, plural } from '../../harness/history/describe.ts';
import type { RunResult } from '../../harness/history/result.ts';
import type { Change } from '../baseline.ts';
import { nameOf, outcomeOf, partialNotice, settingOf, STATUS, type Status, statusOf } from '../wording.ts';
import { decisiveTrials, gatherEvidence } from './evidence.ts';
import { isSwept } from './grid.ts';
import { headlineOf } from './headline.ts';
import { html, type Html } from './markup.ts';
import { renderMatrix } from './matrix.ts';
import { renderScenario } from './scenario.ts';
import { FAMILIES, familyOf } from './semantics.ts';
import { badge, groupBy, View } from './view.ts';

const MOST_ON_TOP = 8;
const STYLES = ['uplot/dist/uPlot.min.css', '#report-assets/page.css', '#report-assets/diagram.css'];
const SCRIPTS = ['uplot/dist/uPlot.iife.min.js', '#report-assets/charts.js', '#report-assets/page.js'];

export async function renderPage(result: RunResult, outDir: string, changes: Change[] | undefined): Promise<string> {
  const [style, script, evidence] = await Promise.all([
    inline(STYLES),
    inline(SCRIPTS),
    gatherEvidence(outDir, result),
  ]);
  const hash = createHash('sha256').update(script).digest('base64');
  return [
    '<!doctype html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">`,
    '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">',
    html`<title>ackproof: ${headlineOf(result)}</title>`.text,
    `<style>${style}</style></head><body>`,
    renderBody(new View(result, evidence, outDir), changes).text,
    `<script>${script}</script></body></html>\n`,
  ].join('\n');
}

async function inline(assets: string[]): Promise<string> {
  const require = createRequire(import.meta.url);
  const texts = await Promise.all(assets.map((asset) => readFile(require.resolve(asset), 'utf8')));
  // A browser hashes a script after it has made all line ends alike.
  return texts.join('\n').replaceAll('\r\n', '\n');
}

function renderBody(view: View, changes: Change[] | undefined): Html {
  const { scenarios } = view.result;
  const notice = partialNotice(view.result);
  const byStatus = groupBy(scenarios, statusOf);
  const statuses = (Object.keys(STATUS) as Status[]).filter((status) => byStatus.has(status));
  const several = scenarios.length > 1;
  return html`<header>
      <p class="brand"><b>ackproof</b> semantics report <button type="button" id="theme">Light or dark</button></p>
      <h1>${headlineOf(view.result)}</h1>
      ${several && html`<p>${statuses.map((status) => html`${badge(status, `${byStatus.get(status)?.length} ${STATUS[status].words}`)} `)}</p>`}
      ${notice && html`<p class="callout inconclusive">${notice}</p>`}
    </header>
    <main>
      ${several && renderAttention(view)} ${changes && renderChanges(view, changes)}
      ${several && renderFilters(view, statuses)}
      ${(several || scenarios.some((scenario) => !isSwept(scenario))) && renderMatrix(view)}
      <section id="scenarios">
        <h2 class="${!several && 'unseen'}">Scenarios</h2>
        ${scenarios.map((scenario) => renderScenario(view, scenario))}
      </section>
      ${renderRun(view.result)}
    </main>`;
}

function renderFilters({ result }: View, statuses: Status[]): Html {
  const brokers = [...new Set(result.scenarios.map(({ broker }) => broker))];
  return html`<div class="filters" role="search">
    <input type="search" id="search" aria-label="Search" placeholder="Search names, SQL, causes and ids ( / )" />
    <select id="status" aria-label="Outcome">
      <option value="">Any outcome</option>
      ${statuses.map((status) => html`<option value="${status}">${STATUS[status].words}</option>`)}
    </select>
    <select id="broker" aria-label="Broker">
      <option value="">Any broker</option>
      ${brokers.map((broker) => html`<option>${broker}</option>`)}
    </select>
    <output id="matches" aria-live="polite"></output>
  </div>`;
}

function renderAttention(view: View): Html | false {
  const scenarios = (['unexpected', 'inconclusive'] as const).flatMap((status) =>
    view.result.scenarios.filter((scenario) => statusOf(scenario) === status),
  );
  const items = scenarios.slice(0, MOST_ON_TOP).map(
    (scenario) =>
      html`<li>
        ${badge(statusOf(scenario), outcomeOf(scenario))} ${view.link(scenario, nameOf(scenario))}
        <small>${scenario.broker}</small>
      </li>`,
  );
  const more = scenarios.length - items.length;
  return (
    items.length > 0 &&
    html`<ul class="changes" aria-label="Needs attention">
      ${items} ${more > 0 && html`<li>and ${more} more: filter by outcome</li>`}
    </ul>`
  );
}

function renderChanges(view: View, changes: Change[]): Html {
  return html`<section id="changes">
    <h2>Since the baseline</h2>
    ${changes.length === 0 && html`<p>Nothing has changed.</p>`}
    <ul class="changes">
      ${changes.map(
        ({ kind, status, scenario, detail }) =>
          html`<li>
            ${badge(status, kind)} ${view.anchor(scenario) ? view.link(scenario, nameOf(scenario)) : nameOf(scenario)}
            <small>${scenario.broker}, ${detail}</small>
          </li>`,
      )}
    </ul>
  </section>`;
}

function renderRun(result: RunResult): Html {
  const { scenarios, startedAt, durationMs, versions, shard } = result;
  const trials = scenarios.flatMap(decisiveTrials);
  const byFamily = groupBy(trials, familyOf);
  const messages = trials.reduce((sum, { counts }) => sum + counts.messages, 0);
  const tried = [...byFamily].map(([family, { length }]) => `${family.toLowerCase()} (${length})`);
  const untried = FAMILIES.filter((family) => !byFamily.has(family) && !['No fault', 'Other'].includes(family));
  const facts = {
    Covered: `${plural(messages, 'message')} in ${plural(trials.length, 'trial')}: ${tried.join(', ')}.`,
    'Faults not tried': untried.join(', ').toLowerCase().replace('several', 'several at once'),
    'Never covered':
      'Paths that these messages did not take, effects that no scenario declares, and I/O that crosses no tap.',
    Run: `${startedAt}, ${formatDuration(durationMs)}${shard ? `, shard ${shard.index} of ${shard.of}` : ''}`,
    Runtime: settingOf(result, 'runtime'),
    Seed: settingOf(result, 'seed'),
    Versions: Object.entries(versions)
      .map(([name, version]) => `${name} ${version}`)
      .join(', '),
  };
  return html`<section id="run">
    <h2>What was run</h2>
    <dl>
      ${Object.entries(facts).map(
        ([name, value]) =>
          value !== '' &&
          html`<dt>${name}</dt>
            <dd>${value}</dd>`,
      )}
    </dl>
  </section>`;
}
