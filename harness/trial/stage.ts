import type { Link, Stage } from '../faults/stage.ts';
import { pause } from '../waiting.ts';
import type { Seat } from './clients/seat.ts';
import { quietMs } from './habits.ts';
import type { Rig } from './rig.ts';

/** A replica that is blocked in a way that cannot be seen, such as on a lease, is given this long. */
const BLOCKED_MS = 1000;

function expectHandling(rig: Rig, id: string, copies: number): () => Promise<boolean> {
  const { recorder, session, landing, stopped, habits } = rig;
  const { ledger } = recorder;
  const entry = ledger.entries.get(id)!;
  const before = { ...entry };
  const expected = copies + (ledger.isInHand(id) ? 1 : 0);
  return async () => {
    const began = recorder.now();
    while (expected > 0 && !stopped.aborted) {
      const silentMs = recorder.now() - Math.max(began, ledger.lastProgressAt);
      const [delivered, answered] = [entry.deliveries - before.deliveries, entry.answers - before.answers];
      if (delivered >= expected && answered >= expected && (habits.acks === 'last' || silentMs > quietMs(habits)))
        return true;
      if (delivered && silentMs > quietMs(habits) + BLOCKED_MS) return true;
      if (silentMs > 20 && (await landing.postgres?.blocked())) return true;
      if (silentMs > session.redeliveryMs() + 10_000) return false;
      await pause(5);
    }
    return true;
  };
}

/** What a trial's faults act on. */
export function stageOf(rig: Rig): Stage {
  const seats = (link: Link, replica?: number): Seat[] =>
    link === 'producer'
      ? rig.producerSeats
      : rig.consumers.seats.filter((_seat, index) => index + 1 === (replica ?? index + 1));
  return {
    stopped: rig.stopped,
    get broker() {
      return { nodes: rig.brokerSite.site.servers, admin: rig.brokerSite.admin, session: rig.session };
    },
    database: rig.dependencySite.site.servers[0],
    replica: (number, held) => rig.consumers.pick(number, held),
    replicas: () => rig.consumers.processes.flatMap(({ replica }) => replica ?? []),
    addReplica: () => rig.consumers.add(),
    routes: (link, replica) => seats(link, replica).flatMap((seat) => seat.routesOn(link)),
    connections: (link, replica) => seats(link, replica).flatMap(({ client }) => client?.connectionsOn(link) ?? []),
    traffic: (link, direction, replica) =>
      seats(link, replica).reduce((sum, seat) => sum + seat.trafficOn(link, direction), 0),
    expectNote(note) {
      const { notes } = rig.recorder.ledger;
      const before = notes.get(note);
      return () => notes.get(note) !== before;
    },
    messageId: (seq) => rig.ids.of(seq),
    republish: (id) => rig.workload.republish(id),
    expectHandling: (id, copies) => expectHandling(rig, id, copies),
  };
}
