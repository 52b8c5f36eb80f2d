// The middle of a trial: starting the consumers, publishing, and waiting until it may end.
import type { EndEvent } from '../history/events.ts';
import { fillSql } from '../scenario/placeholders.ts';
import { until } from '../waiting.ts';
import { Ending, type Manner } from './ending.ts';
import type { Rig } from './rig.ts';
import { Surveyor } from './survey.ts';

export async function perform(
  rig: Rig,
  manner: Manner,
): Promise<{ how: EndEvent['how']; cutShort: boolean; complete: boolean }> {
  const { scenario, recorder, session, schedule, consumers, workload, ownProducer, landing, stopped } = rig;
  const begin = async (): Promise<void> => {
    if (scenario.seed.once) await landing.run('seed.once', fillSql(scenario.seed.once, rig.names));
    // A power loss is to take messages, not the set-up.
    if (scenario.losesPower) await Promise.all(rig.brokerSite.site.servers.map((server) => server.syncDisk()));
    schedule.startClock();
    await (ownProducer ? ownProducer.publish(await workload.announceAll()) : workload.publishAll());
  };
  const backlog = scenario.messages.pace === 'backlog';
  if (backlog) {
    await begin();
    // A consumer cannot be expected to start while the broker is down.
    await until(() => !schedule.inForce, Infinity, stopped);
  }
  const subscribed = consumers.start();
  // Meanwhile, so that the first message need not wait for a connection.
  if (!ownProducer) workload.connect();
  await subscribed;
  let published = backlog;
  const publishing = backlog
    ? undefined
    : begin()
        .catch(rig.fail)
        .finally(() => (published = true));
  const surveyor = new Surveyor(scenario, landing, session, recorder);
  const ending = new Ending({
    ...manner,
    scenario,
    recorder,
    surveyor,
    session,
    schedule,
    consumers,
    workload,
    stopped,
    published: () => published,
  });
  const how = await ending.reach();
  await publishing;
  return { how, cutShort: ending.cutShort, complete: ending.complete };
}
