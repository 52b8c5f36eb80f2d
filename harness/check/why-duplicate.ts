import type { CauseId } from './causes.ts';
import { type Attempt, isRead, type Life, only, type Step } from './life.ts';

const REPEATED: Partial<Record<Step['kind'], CauseId>> = {
  'http.request': 'http-repeated',
  email: 'email-repeated',
  output: 'output-repeated',
};

const STEP_OF_EFFECT: Record<string, Step['kind']> = {
  postgres: 'db.statement',
  http: 'http.request',
  email: 'email',
  output: 'output',
};

export function whyDuplicate(life: Life, effect: string | undefined): CauseId {
  const kind = repeatedKind(life, effect);
  const outside = kind && REPEATED[kind];
  if (outside) return outside;

  const commitsIn = (steps: Step[]): Step[] => steps.filter((step) => life.committed(step));
  const [firstCommit] = commitsIn(life.steps);
  if (!firstCommit) return 'unexplained';
  const doers = life.attempts.filter(({ steps }) => commitsIn(steps).length > 0);
  if (life.attempts.length < 2 || (doers.length < 2 && life.failed(firstCommit))) {
    return life.failed(firstCommit) ? 'write-retried' : 'unexplained';
  }
  const checks = checksForRepeats(life);
  if (checks.length === 0) return 'no-dedupe';

  // Two looks before the first commit, or two processes at work by then: a held look may have read already.
  const looks = checks.filter(isRead);
  const early = looks.filter((look) => life.isBefore(look, firstCommit));
  const racing = new Set(doers.flatMap(({ delivery }) => (life.isBefore(delivery, firstCommit) ? delivery.by : [])));
  if (new Set(early.map(({ label }) => label)).size < early.length || (looks.length > 0 && racing.size > 1)) {
    return 'check-then-insert';
  }

  // A record that is committed after the effect leaves a gap. A second publish with no gap to fall in is another flaw.
  const [first, second] = life.attempts as [Attempt, Attempt];
  const pruned = checks.some(({ label }) => /^\s*delete\b/i.test(label));
  if (pruned && first.steps.some((step) => step.kind === 'ack' && !step.withheld)) return 'dedupe-expired';
  const usual = life.probe().attempts[0] ?? second;
  const commitsBeforeSecond = commitsIn(first.steps).filter((step) => life.isBefore(step, second.steps[0] ?? step));
  const inTwoCommits = commitsIn(usual.steps).length > 1;
  if (only('published', life.own).length < 2) return inTwoCommits ? 'inbox-apart' : 'dedupe-missed';
  return inTwoCommits && commitsBeforeSecond.length === 1 ? 'inbox-apart' : 'dedupe-per-publish';
}

/** The kind of step that makes the effect: as the header has it, or else the kind that was done twice. */
function repeatedKind(life: Life, effect: string | undefined): Step['kind'] | undefined {
  const declared = life.header.effects.find(({ name }) => name === effect)?.kind;
  if (declared) return STEP_OF_EFFECT[declared];
  const lasting = life.steps.filter((step) => life.lasted(step));
  return lasting.find((step, index) => lasting.slice(0, index).some(({ label }) => label === step.label))?.kind;
}

/** The statements that look like a check for repeats. Only their text is known, so this is a guess. */
function checksForRepeats(life: Life): Step[] {
  const statements = life.steps.filter(({ kind }) => kind === 'db.statement');
  const filled = statements.map(({ label }) => /insert\s+into\s+([\w."]+)/i.exec(label)?.[1]?.toLowerCase());
  return statements.filter((step) => {
    if (/inbox|processed|dedup|idempoten|handled|consumed|\bseen|do\s+nothing|not\s+exists/i.test(step.label))
      return true;
    const table = /\bfrom\s+([\w."]+)/i.exec(step.label)?.[1]?.toLowerCase();
    return isRead(step) && table !== undefined && filled.includes(table);
  });
}
