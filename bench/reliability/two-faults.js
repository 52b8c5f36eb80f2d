// Consumers that take two faults to break: each passes every sweep, and is found by the search for ten seeds.
import { runScenarios } from '../../dist/harness/explore/run.js';
import { search } from '../../dist/harness/explore/search/search.js';
import { derive, loadScenarios } from '../../dist/harness/scenario/load.js';
import { inRepository, median, ms, outFolder, verdict } from '../support.js';

// They are searched side by side, so each has only a part of the machine for its budget.
async function examine(flawed) {
  const [swept] = (await runScenarios([derive(flawed, { faults: undefined })], { out: outFolder() })).scenarios;
  verdict(swept.verdict === 'pass', `${flawed.name}: sweep: all gives ${swept.verdict} in ${swept.trials} trials`);
  const found = [];
  for (let seed = 1; seed <= 10; seed++) {
    const began = performance.now();
    let foundMs;
    const options = {
      out: outFolder(),
      seed,
      onTrial: ({ failed }) => failed && (foundMs ??= performance.now() - began),
    };
    const [{ search: searched }] = (
      await runScenarios([flawed], options, { examine: (audit) => search(audit, seed, 60_000) })
    ).scenarios;
    if (searched.shrunk) found.push({ ...searched.shrunk, foundMs });
  }
  const [faults, messages, foundMs] = ['faults', 'messages', 'foundMs'].map((key) =>
    Math.max(...found.map((each) => each[key])),
  );
  const rate = Math.min(...found.map(({ failed }) => failed));
  verdict(
    found.length >= 9 && faults <= 3 && messages <= 5 && rate >= 19,
    `${flawed.name}: found for ${found.length} of 10 seeds (median ${ms(median(found.map((each) => each.foundMs)))}, most ${ms(foundMs)}); at most ${faults} faults and ${messages} messages; fails at least ${rate} of 20`,
  );
}
await Promise.all(loadScenarios([inRepository('scenarios/search/two-faults.yaml')]).map(examine));
