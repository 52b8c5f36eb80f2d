import { isWork } from '../history/events.ts';
import type { CauseId } from './causes.ts';
import { type Attempt, breaksLink, type Life, only, type Step, strikesBroker } from './life.ts';

/** An ack that the handler sends itself follows its last step sooner than this. */
const BACKGROUND_ACK_MS = 200;

export function whyLost(life: Life): CauseId {
  const deliveries = life.steps.filter(({ kind }) => kind === 'deliver');
  if (deliveries.at(-1)?.facts?.autoAck) return 'auto-ack';
  if (life.attempts.length === 0) return whyNeverDelivered(life);

  const settling = life.steps.findLast(
    ({ kind, withheld, facts }) => !withheld && (kind === 'ack' || (kind === 'reject' && !facts?.requeue)),
  );
  if (!settling) return life.faults.some(strikesBroker) ? 'lost-by-broker' : 'given-up';
  if (settling.kind === 'reject') return 'rejected-nowhere';
  const attempt = life.attempts.find(({ steps }) => steps.includes(settling));
  return attempt ? whyAcked(life, attempt, settling) : 'cumulative-ack';
}

function whyNeverDelivered(life: Life): CauseId {
  const passed = (kind: Step['kind']): boolean => life.steps.some((step) => step.kind === kind && !step.withheld);
  if (passed('ack')) return 'cumulative-ack';
  if (!passed('publish') || life.faults.some((fault) => breaksLink(fault, 'producer'))) return 'never-arrived';
  if (life.faults.some(strikesBroker)) return 'lost-by-broker';
  // Core NATS keeps nothing for a subscriber that is away. Elsewhere, an auto-ack delivery was lost on its way.
  const autoAck = life.header.broker !== 'nats' && only('step', life.all).some(({ facts }) => facts?.autoAck);
  return autoAck && life.faults.length > 0 ? 'auto-ack' : 'never-delivered';
}

function whyAcked(life: Life, attempt: Attempt, ack: Step): CauseId {
  // Order across connections is not program order, so the consumer's habit says more than this one ack's place.
  if (acksFirst(life.probe())) return 'ack-before-effect';

  const work = attempt.steps.filter(isWork);
  const earlier = life.attempts.slice(0, life.attempts.indexOf(attempt));
  const exit = life.exitOf(ack.by);
  const struck = life.faults.some(({ step }) => step !== undefined && work.includes(step));
  const finished = !exit || exit.endedBy === 'restart' || work.at(-1)?.commits || acksAtOnce(life.probe());
  // Also after a delivery that never arrived: the broker flags the next one all the same.
  const again = life.steps.some((step) => step.kind === 'deliver' && life.isBefore(step, attempt.delivery));
  if (again && !struck && finished) {
    const leftAMark = earlier.some(({ steps }) =>
      steps.some((step) => life.committed(step) && !/do\s+update/i.test(step.label)),
    );
    return leftAMark ? 'inbox-apart' : 'redelivery-skipped';
  }

  const workBefore = only('step', life.all).filter(
    (step) => step.by === ack.by && isWork(step) && step.ids.length > 0 && life.isBefore(step, ack),
  );
  const previous = workBefore.at(-1);
  if (work.some((step) => life.failed(step) && life.isBefore(life.replyTo(step) ?? step, ack))) {
    // The error ended the process, and a client that acks by itself did so once more while closing.
    return exit && !exit.endedBy && !acksAtOnce(life.probe()) ? 'ack-on-timer' : 'error-swallowed';
  }
  const place = (id: string | undefined): number => ack.ids.indexOf(id ?? '');
  if (workBefore.some(({ ids }) => place(ids[0]) > place(life.id))) return 'cumulative-ack';

  const cutOff = exit !== undefined || work.some((step) => life.failed(step));
  if (!cutOff) {
    const outage = life.faults.some(
      (fault) =>
        ['fail', 'restart-database'].includes(fault.planned.do) || breaksLink(fault, 'postgres', 'http', 'smtp'),
    );
    return outage ? 'error-swallowed' : 'acked-without-effect';
  }
  const idle = ack.t - Math.max(attempt.delivery.t, previous?.t ?? 0);
  const closing = life.faults.some(({ planned, event }) => planned.do === 'terminate' && life.isBefore(event, ack));
  const held = life.faults.some(({ step }) => step === ack);
  if (held) return 'ack-before-effect';
  if (closing) return acksAtOnce(life.probe()) ? 'ack-on-shutdown' : 'ack-on-timer';
  return idle > BACKGROUND_ACK_MS ? 'ack-on-timer' : 'ack-before-effect';
}

function acksFirst(life: Life): boolean {
  const steps = life.attempts[0]?.steps ?? [];
  const ack = steps.findIndex(({ kind }) => kind === 'ack');
  return ack >= 0 && steps.slice(ack).some((step) => life.lasted(step));
}

function acksAtOnce(life: Life): boolean {
  const steps = life.attempts[0]?.steps ?? [];
  const [ack, lastWork] = [steps.find(({ kind }) => kind === 'ack'), steps.findLast(isWork)];
  return ack !== undefined && lastWork !== undefined && ack.t - lastWork.t < BACKGROUND_ACK_MS;
}
