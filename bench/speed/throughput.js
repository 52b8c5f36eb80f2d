// Messages a second through tap and Toxiproxy with the history on, against Toxiproxy alone. The same consumer drains the
// same backlog, with a handler that does nothing but, for PostgreSQL and HTTP, one call.
import { join } from 'node:path';
import { execa } from 'execa';
import { Toxiproxy } from 'toxiproxy-node-client';
import { UNKNOWN_HABITS } from '../../dist/harness/trial/habits.js';
import { Recorder } from '../../dist/harness/trial/recorder.js';
import { Rig, withNames } from '../../dist/harness/trial/rig.js';
import { headerOf } from '../../dist/harness/trial/trial.js';
import { inRepository, median, onWarmBroker, outFolder, ratio, scenario } from '../support.js';

const COUNT = 30_000;
const PUMP = inRepository('bench/speed/pump.js');

/** Puts a second proxy where the taps would listen, so that a broker's advertised address still leads there. */
async function withoutTaps(rig, seat, work) {
  const values = seat.values();
  const proxies = [];
  for (const [site, links] of [
    [rig.brokerSite.site, ['broker']],
    [rig.dependencySite.site, ['postgres', 'http']],
  ]) {
    const { host, port } = site.group.services[0].address('api');
    for (const link of links) {
      const { upstream } = seat.routesOn(link)[0].proxy;
      proxies.push(
        await new Toxiproxy(`http://${host}:${port}`).createProxy({
          name: link,
          listen: `127.0.0.1:${values[`${link}.port`]}`,
          upstream,
        }),
      );
    }
  }
  return work(values).finally(() => Promise.all(proxies.map((proxy) => proxy.remove())));
}

async function rate(lab, kind, call, tapped) {
  const env = { HTTP_URL: '${http.url}' };
  const consumer = { command: `node "${PUMP}" ${COUNT} ${call} && sleep 60`, env };
  const which = withNames(scenario(kind, '', { consumer, messages: { count: COUNT }, faults: [] }));
  const [brokerSite, dependencySite] = await Promise.all([lab.brokerSite(which), lab.dependencySite(which)]);
  const history = join(outFolder(), 'history.jsonl');
  const recorder = new Recorder(history, headerOf(which, false), (text) => text, {
    handlerSteps: 0,
    keepEvents: false,
  });
  const venue = { lab, brokerSite, brokerSlots: [0, 1], brokerAlone: true, dependencySite, dependencySlots: [0] };
  const rig = new Rig(venue, which, recorder, UNKNOWN_HABITS, new Map());
  try {
    await rig.open(`${history}.input`);
    await rig.workload.publishAll();
    if (!tapped) {
      const { stdout } = await withoutTaps(rig, rig.consumers.seats[0], (values) => {
        const filled = Object.entries(which.consumer.env).map(([name, value]) => [name, values[value.slice(2, -1)]]);
        return execa(process.execPath, [PUMP, COUNT, call].map(String), { env: Object.fromEntries(filled) });
      });
      return Number(/rate (\d+)/.exec(stdout)[1]);
    }
    const printed = new Promise(
      (resolve) => (recorder.log = (_by, line) => line.startsWith('rate') && resolve(Number(line.slice(5)))),
    );
    await rig.consumers.start();
    return await printed;
  } finally {
    await rig.close();
    await recorder.close();
  }
}

const PROTOCOLS = {
  rabbitmq: ['none'],
  jetstream: ['none', 'postgres', 'http'],
  kafka: ['none'],
  'redis-stream': ['none'],
};
for (const [kind, calls] of Object.entries(PROTOCOLS)) {
  await onWarmBroker(kind, 1, async (_begin, lab) => {
    if (!lab.isolated || lab.runtime.kind !== 'native')
      throw new Error('this needs the native runtime and network namespaces');
    for (const call of calls) {
      const [direct, tapped] = [[], []];
      for (let round = 0; round < 2; round++) {
        direct.push(await rate(lab, kind, call, false));
        tapped.push(await rate(lab, kind, call, true));
      }
      console.log(
        `${call === 'none' ? kind : call}: ${Math.round(median(tapped))} a second, ${ratio(median(tapped), median(direct))} of Toxiproxy alone`,
      );
    }
  });
}
