import { once } from 'node:events';
import type { CommonSettings } from '../brokers/broker.ts';
import type { Rig } from '../trial/rig.ts';

function waysIn({ brokerSite, dependencySite, landing, scenario }: Rig): string[] {
  const settings = scenario.broker as CommonSettings;
  const database = landing.postgres?.url(dependencySite.site.servers[0]!.address('sql'));
  return [
    ...(brokerSite.broker.waysIn?.(settings, brokerSite.site.servers) ?? []),
    ...(database ? [`PostgreSQL: psql ${database}`] : []),
  ];
}

/** For --pause-on-failure: at the first violation, says where its state is, and waits for Enter or an interrupt. */
export function pauseOnce(say: (line: string) => void, interrupted: AbortSignal): (rig: Rig) => Promise<void> {
  let paused = false;
  return async (rig) => {
    if (paused) return;
    paused = true;
    say(
      `Paused on a violation in "${rig.scenario.name}". The consumers are stopped, and the servers keep this trial's state.`,
    );
    for (const line of waysIn(rig)) say(`  ${line}`);
    say('Press Enter to go on, or Ctrl-C to stop.');
    // Without a terminal the input may have ended, and then only a signal ends the pause.
    await once(process.stdin.resume(), 'data', { signal: interrupted }).catch(() => undefined);
    process.stdin.pause();
  };
}
