// Each verdict of the tour, 20 times.
import { run } from '../../dist/harness/index.js';
import { inRepository, outFolder, verdict } from '../support.js';

const { scenarios } = await run(inRepository('scenarios/tour'), { out: outFolder(), repeat: 20 });
for (const { name, asExpected, rounds, reason } of scenarios)
  verdict(asExpected, `${name}: ${JSON.stringify(rounds)} ${reason ?? ''}`);
