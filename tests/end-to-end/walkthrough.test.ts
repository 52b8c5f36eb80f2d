// Follows docs/incidents.md, with the file and the commands that it shows.
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ackproof, readOut, ROOT, scratch } from '../support/run.ts';

test('from a symptom to a repro, and to its fix', async () => {
  const page = readFileSync(join(ROOT, 'docs/incidents.md'), 'utf8');
  const [sweep, repeat] = [...page.matchAll(/^npx ackproof (.*)/gm)].map(([, command]) => command.split(' '));
  const cwd = scratch();
  const out = join(cwd, 'ackproof-report');
  symlinkSync(join(ROOT, 'scenarios'), join(cwd, 'scenarios'));
  writeFileSync(join(cwd, 'charged-twice.yaml'), /```yaml\n([^]*?)```/.exec(page)[1]);

  expect(await ackproof(sweep, { cwd })).toMatchObject({ exitCode: 1 });
  const [{ kind, messageId, repro }] = readOut(out).result.scenarios[0].anomalies;
  expect(kind).toBe('duplicate');
  expect(await ackproof(['trace', 'ackproof-report', messageId], { cwd })).toMatchObject({
    exitCode: 0,
    all: expect.stringContaining('insert into grants'),
  });

  expect(await ackproof(repeat, { cwd })).toMatchObject({ exitCode: 1 });
  expect(readOut(out).result.scenarios[0].rounds).toMatchObject({ fail: 5 });

  writeFileSync(join(out, repro), readFileSync(join(out, repro), 'utf8').replace('--handler plain', '--handler inbox'));
  expect(await ackproof(['run', join(out, repro)], { cwd })).toMatchObject({ exitCode: 0 });
});

test('--pause-on-failure keeps the database up, and says how to look inside', async () => {
  const { default: pg } = await import('pg');
  const file = join(ROOT, 'scenarios/search/two-faults.yaml');
  const running = ackproof(['run', file, '--tag', 'fallback', '--pause-on-failure', '--out', scratch()], {
    stdin: 'pipe',
  });
  let said = '';
  running.stderr.on('data', (chunk) => (said += chunk));
  await expect.poll(() => said, { timeout: 120_000 }).toContain('Press Enter');
  expect(said).toMatch(/nats .*127\.0\.0\.1:\d+/);

  const database = new pg.Client(/psql (\S+)/.exec(said)[1]);
  await database.connect();
  const { rows } = await database.query('select id from inbox except select payment_id from grants');
  await database.end();
  expect(rows).toHaveLength(1);
  running.stdin.write('\n');
  expect(await running).toMatchObject({ exitCode: 0 });
});
