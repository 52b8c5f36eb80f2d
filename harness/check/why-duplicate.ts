import type { CauseId } from './causes.ts';
import { type Attempt, type Life, only, type Step } from './life.ts';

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

  const commitsOf = ({ steps }: Attempt): Step[] => steps.filter((step) => step.commits && life.lasted(step));
  const checks = checksForRepeats(life);
  const [firstCommit] = life.steps.filter((step) => step.commits && life.lasted(step));
  if (life.attempts.length < 2) return firstCommit && life.failed(firstCommit) ? 'write-retried' : 'unexplained';
  if (checks.length === 0) return 'no-dedupe';

  const looks = checks.filter((step) => isRead(step) && firstCommit && life.isBefore(step, firstCommit));
  if (looks.some((look) => looks.some((other) => other !== look && other.label === look.label)))
    return 'check-then-insert';

  // A check that is written by itself after the effect leaves a gap, whichever way the second copy came.
  const publishedTwice = only('published', life.own).length > 1;
  const inTwoCommits = [...life.attempts, ...life.probe().attempts].some((attempt) => commitsOf(attempt).length > 1);
  const [first, second] = life.attempts as [Attempt, Attempt];
  const firstWasDone = first.steps.some((step) => step.kind === 'ack' && life.isBefore(step, second.steps[0] ?? step));
  if (inTwoCommits && first.delivery.by !== second.delivery.by && !firstWasDone) return 'inbox-apart';
  if (publishedTwice) return 'dedupe-per-publish';
  return inTwoCommits ? 'inbox-apart' : 'dedupe-missed';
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

function isRead({ label }: Step): boolean {
  return /^\s*select\b/i.test(label);
}
