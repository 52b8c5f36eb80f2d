// The inbox handler under five minutes of search on each broker, all at once. KINDS=kafka,rabbitmq picks some.
import { runScenarios } from '../../dist/harness/explore/run.js';
import { search } from '../../dist/harness/explore/search/search.js';
import { scenario, verdict } from '../support.js';
import { SAFE_BROKERS } from './safe.js';

const kinds = process.env.KINDS?.split(',') ?? Object.keys(SAFE_BROKERS);
async function searchOn(kind) {
  const safe = scenario(kind, SAFE_BROKERS[kind].flags, { broker: { kind, ...SAFE_BROKERS[kind].settings } });
  const method = { examine: (audit, seed) => search(audit, seed, 300_000) };
  const { seed, scenarios } = await runScenarios([safe], { out: `ackproof-report/safe-search-${kind}` }, method);
  const [{ verdict: reached, search: searched, reason, anomalies }] = scenarios;
  verdict(
    reached === 'pass',
    `${kind}: ${reached}, ${searched?.trials} trials, ${searched?.pairs.tried} pairs, seed ${seed} ${anomalies[0]?.repro ?? reason ?? ''}`,
  );
}
await Promise.all(kinds.map(searchOn));
