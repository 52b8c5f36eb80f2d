// Search, filters, links into folded sections, and the theme switch.
/* global drawCharts */

const byId = (id) => document.getElementById(id);
const scenarios = [...document.querySelectorAll('.scenario')];
const filters = ['search', 'status', 'broker'].map(byId).filter(Boolean);
let texts;

function applyFilters() {
  texts ??= new Map(scenarios.map((scenario) => [scenario, scenario.textContent.toLowerCase()]));
  const [search, status, broker] = filters.map((filter) => filter.value);
  const words = search.toLowerCase().split(/\s+/);
  for (const scenario of scenarios) {
    scenario.hidden = !(
      (!status || scenario.dataset.status === status) &&
      (!broker || scenario.dataset.broker === broker) &&
      words.every((word) => texts.get(scenario).includes(word))
    );
  }
  for (const row of document.querySelectorAll('[data-scenario]')) row.hidden = byId(row.dataset.scenario).hidden;
  for (const table of document.querySelectorAll('.matrix')) {
    table.parentElement.hidden = !table.querySelector('[data-scenario]:not([hidden])');
  }
  const shown = scenarios.filter((scenario) => !scenario.hidden).length;
  byId('matches').value = shown < scenarios.length ? `${shown} of ${scenarios.length}` : '';
}

function reveal(hash) {
  const target = byId(hash.slice(1));
  if (!target) return;
  if (target.closest('[hidden]')) {
    for (const filter of filters) filter.value = '';
    applyFilters();
  }
  for (let fold = target.closest('details'); fold; fold = fold.parentElement.closest('details')) fold.open = true;
  target.scrollIntoView();
  (target.querySelector(':scope > summary') ?? target).focus({ preventScroll: true });
}

function drawOpenCharts({ target }) {
  const place = target.matches('.trial[open]') && target.querySelector('.charts:empty');
  if (place) drawCharts(place);
}

async function copy(button) {
  const command = button.previousElementSibling;
  getSelection().selectAllChildren(command);
  // Where the clipboard is out of reach, the command stays selected for the reader to copy.
  await navigator.clipboard?.writeText(command.textContent).then(
    () => (button.textContent = 'Copied'),
    () => undefined,
  );
}

for (const filter of filters) filter.addEventListener('input', applyFilters);
document.addEventListener('toggle', drawOpenCharts, true);
addEventListener('hashchange', () => reveal(location.hash));

document.addEventListener('click', ({ target }) => {
  if (target.matches('[data-copy]')) copy(target);
  // The link to where the page already is changes no hash.
  const link = target.closest('a[href^="#"]');
  if (link?.hash === location.hash) reveal(link.hash);
});

document.addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target.matches('input') || filters.length === 0) return;
  event.preventDefault();
  byId('search').focus();
});

byId('theme').addEventListener('click', () => {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
});

reveal(location.hash);
