import { sum } from '../support.js';

/** The consumer's own part of a trial: from each start until it subscribed, and from each delivery to its last step. */
export function consumerCost(events) {
  const processes = events.filter(({ type, state }) => type === 'process' && state === 'started');
  return sum(
    processes.map(({ by, t: started }) => {
      const own = events.filter((event) => event.by === by);
      const fault = events.find(({ state }) => state === 'fired');
      let [cost, since] = [(own.find(({ state }) => state === 'subscribed')?.t ?? started) - started, undefined];
      let inHand = 0;
      for (const { kind, t, withheld } of own.filter(({ type }) => type === 'step')) {
        // Time during which a step was held is the harness's.
        const until = withheld || (fault?.target === by && t > fault.t) ? since : t;
        if (inHand > 0) cost += until - since;
        inHand += withheld ? 0 : kind === 'deliver' ? 1 : kind === 'ack' ? -1 : 0;
        since = t;
      }
      return cost;
    }),
  );
}
