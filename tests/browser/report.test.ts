// The reports in real Chromium: Debian's, or the one that CHROMIUM names. Its XML parser checks junit.xml too.
import { readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type BrowserContextOptions, chromium, type Page } from 'playwright-core';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { writeReports } from '../../reports/index.ts';
import { formatScenario } from '../../reports/terminal.ts';
import { Script } from '../support/history.ts';
import { duplicating, type Scenario, scratch, storeRun, surviving, unfinished } from '../support/results.ts';

const newPath = await scratch();
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
afterAll(() => browser.close());

async function reportOf(scenarios: Scenario[]): Promise<string> {
  const out = newPath();
  await writeReports(out, await storeRun(out, scenarios));
  return out;
}

/** The test fails if the page complains, or asks for anything but itself. */
async function open(out: string, hash = '', options: BrowserContextOptions = {}): Promise<Page> {
  const page = await browser.newPage(options);
  const url = pathToFileURL(join(out, 'index.html')).href;
  const complaints: string[] = [];
  page.on('console', (message) => complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('request', (request) => request.url().startsWith(url) || complaints.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(complaints).toEqual([]);
  });
  await page.goto(url + hash);
  return page;
}

const textsOf = async (page: Page, selector: string) =>
  (await page.locator(selector).allTextContents()).map((text) => text.replace(/\s+/g, ' ').trim());

async function junitOf(page: Page, out: string): Promise<string[][]> {
  return page.evaluate(
    (xml) => {
      const document = new DOMParser().parseFromString(xml, 'text/xml');
      if (document.querySelector('parsererror')) throw new Error('junit.xml is not well-formed');
      return [...document.querySelectorAll('testcase')].map((each) => [
        each.getAttribute('name')!,
        each.firstElementChild!.tagName,
      ]);
    },
    await readFile(join(out, 'junit.xml'), 'utf8'),
  );
}

const catalogue = await reportOf([
  { name: 'plain', expect: ['duplicate'], myth: 'Brokers deliver exactly once.', tried: [{ script: duplicating() }] },
  { name: 'regressed', broker: 'kafka', tried: [{ script: duplicating() }] },
  { name: 'inbox', fixes: 'plain', tried: [{ script: surviving() }] },
  { name: 'unsure', tried: [{ script: unfinished() }] },
  { name: 'power', notRun: true, unfinished: 'This machine cannot do power loss', tried: [] },
]);

test('the matrix and junit.xml tell each outcome from the others', async () => {
  const page = await open(catalogue);
  expect(await textsOf(page, 'h1')).toEqual(['1 of 5 scenarios did not end as expected.']);
  expect(await textsOf(page, '.matrix tr > *')).toEqual([
    ...['rabbitmq', 'No fault', 'Crash'],
    ...['plain ⚠ wrong belief', '·', '◆ at least once, duplicates'],
    ...['inbox', '·', '✓ effects exactly once'],
    ...['unsure', '? inconclusive', '·'],
    ...['power', '– not run'],
    ...['kafka', 'Crash'],
    ...['regressed', '✗ at least once, duplicates'],
  ]);
  expect(await junitOf(page, catalogue)).toEqual([
    ['plain', 'system-out'],
    ['regressed', 'failure'],
    ['inbox', 'system-out'],
    ['unsure', 'error'],
    ['power', 'skipped'],
  ]);
});

test('a cell leads to its finding, beside its fix, by keyboard and by address', async () => {
  const page = await open(catalogue);
  await page.locator('.matrix td a').first().press('Enter');
  await page.locator('.finding:target:focus').waitFor();

  const linked = await open(catalogue, new URL(page.url()).hash);
  const [failure, fix] = await Promise.all(
    (await linked.locator(':target .diagram').all()).map((each) => each.boundingBox()),
  );
  expect(fix!.y).toBe(failure!.y);
  expect(await textsOf(linked, ':target figure:first-child li > span')).toEqual([
    'producer to broker: publish',
    'broker to producer: confirmed',
    'broker to consumer-1: deliver',
    'consumer-1 to database: insert into grants values ($1, 10)',
    'Fault: SIGKILL before the ack',
    'consumer-1 to broker: ✕ ack: never arrives',
    'died (SIGKILL)',
    'broker to consumer-1: deliver again',
    'consumer-1 to database: insert into grants values ($1, 10)',
    'consumer-1 to broker: ack',
  ]);
  expect(await textsOf(linked, ':target .tally b')).toEqual(['points happened 2 times', 'points happened once']);
  expect(await textsOf(linked, ':target .command code')).toEqual([`ackproof run ${catalogue}/repro/0-0.yaml`]);

  await linked.locator(':target').getByRole('link', { name: 'charts' }).click();
  await expect.poll(() => linked.locator(':target canvas').count(), { timeout: 30_000 }).toBe(5);
  expect((await textsOf(linked, ':target'))[0]).toMatch(/time to recover: 4 ms.*Shaded: SIGKILL/);
});

test('search and filters narrow both the matrix and the list', async () => {
  const page = await open(catalogue);
  const shown = async () => [
    await textsOf(page, '.scenario:visible h3'),
    await page.locator('.matrix tbody tr:visible').count(),
  ];
  await page.keyboard.press('/');
  await page.keyboard.type('BUSINESS id');
  expect(await shown()).toEqual([['plain', 'regressed'], 2]);
  await page.getByLabel('Broker', { exact: true }).selectOption('kafka');
  expect(await shown()).toEqual([['regressed'], 1]);
  await page.getByLabel('Outcome').selectOption('passed');
  expect(await shown()).toEqual([[], 0]);
});

test('it follows the theme, can be switched, and fits a narrow screen', async () => {
  const page = await open(catalogue, '', { colorScheme: 'dark', viewport: { width: 360, height: 700 } });
  const isDark = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)) < 128);
  expect(await isDark()).toBe(true);
  await page.getByRole('button', { name: 'Light or dark' }).click();
  expect(await isDark()).toBe(false);
  await page.evaluate(() => document.querySelectorAll('details').forEach((each) => (each.open = true)));
  await page.locator('canvas').first().waitFor();
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("a user's own audit opens with its verdict and the sweep grid, also without its histories", async () => {
  const cell = (step: string, row: number) => ({ sweep: 'crash' as const, step, row, variant: 'before' });
  const out = newPath();
  const result = await storeRun(out, [
    {
      name: 'mine',
      tried: [
        { script: duplicating(), role: 'sweep', cell: cell('ack', 1) },
        { script: surviving(), role: 'sweep', cell: cell('ack', 1) },
        { script: surviving(), role: 'sweep', cell: cell('deliver', 0) },
        { script: unfinished(), role: 'sweep', cell: cell('deliver', 0), superseded: 'spoiled' },
      ],
      notApplicable: [{ ...cell('deliver', 0), sweep: 'stall', reason: 'not yet there' }],
    },
  ]);
  await rm(join(out, 'histories'), { recursive: true });
  await writeReports(out, result);
  const page = await open(out);
  expect(await textsOf(page, 'h1')).toEqual(['This consumer can apply an effect twice: it did in 1 of 3 trials.']);
  expect(await textsOf(page, '.grid td')).toEqual([
    '✓ pass 1 trial',
    'not applicable',
    '✗ duplicate 1 of 2 trials',
    'not run',
  ]);
  expect((await textsOf(page, '.finding'))[0]).toMatch(/history is missing.*What to change/);
});

test("users' text stays text in every format", async () => {
  const odd = `</script><u x="y">'&amp;]]> [a](b) | \u001b[2J\u0007\u0000\u202e\n# é`;
  const script = new Script({ effects: [{ name: odd, times: 1 }] })
    .publish(odd, { body: odd })
    .deliver()
    .write(odd)
    .add({ type: 'log', by: odd, text: odd }, { type: 'backlog', owed: 1, partitions: { [odd]: 1 } })
    .killBefore('db.statement', odd)
    .effect(odd, 2, odd)
    .end();
  const texts = {
    name: odd,
    broker: odd,
    file: odd,
    description: odd,
    myth: odd,
    reason: odd,
    tags: [odd],
    limits: [odd],
  };
  const out = newPath();
  const result = await storeRun(out, [{ ...texts, tried: [{ script }] }], { versions: { [odd]: odd } });
  await writeReports(out, result);

  const page = await open(out);
  await page.locator('.trial > summary').click();
  await page.locator('canvas').first().waitFor();
  expect([await page.locator('u').count(), await page.locator('script').count()]).toEqual([0, 1]);
  expect((await textsOf(page, 'h3'))[0]).toContain(`</script><u x="y">'&amp;]]>`);
  expect((await junitOf(page, out))[0]![0]).toContain(`</script><u x="y">'&amp;]]>`);
  const prose = (await readFile(join(out, 'summary.md'), 'utf8')).replace(/^ {4}.*$/gm, '');
  expect(prose).not.toMatch(/(?<!\\)(<u|\[a)|^# /m);
  expect(formatScenario(result.scenarios[0]!, out).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u);
});

test('a report does not grow with the messages', async () => {
  const sizeWith = async (count: number) => {
    const script = new Script();
    for (let index = 0; index < count; index++) script.publish(`m${index}`).deliver().write().ack().effect(`m${index}`);
    const out = await reportOf([{ name: 'long', tried: [{ script: script.probe().end(), durationMs: count * 6 }] }]);
    return (await stat(join(out, 'index.html'))).size;
  };
  expect((await sizeWith(20_000)) - (await sizeWith(200))).toBeLessThan(3000);
});
