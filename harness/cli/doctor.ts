// What this machine can run, and how to mend what it cannot. It installs nothing.
import { VERSION } from '../package.ts';
import { openRuntime } from '../runtime/choose.ts';
import { engineAnswers } from '../runtime/containers/probe.ts';
import { standingOf, type Standing } from '../runtime/readiness.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { openSandbox } from '../runtime/sandbox/open.ts';
import type { Program } from '../runtime/service.ts';
import { defaultBrokerPlans, dependencyPlan } from '../trial/lab/plans.ts';
import { layOut } from '../trial/lab/site.ts';

type Row = [name: string, says: string];

/** Exits with 3 if a program cannot be had, as a run that needs it would. */
export async function doctor(): Promise<number> {
  console.log(`ackproof ${VERSION} on Node.js ${process.versions.node}, ${process.platform} ${process.arch}\n`);
  const runtime = await openRuntime({ runtime: 'auto', onProgress: console.log });
  try {
    const hasEngine = runtime.kind === 'containers' || (await engineAnswers());
    console.log(`Runtime: ${runtime.kind} (${whyThisRuntime(hasEngine)})`);
    const programs = await defaultPrograms();
    const standings = await Promise.all(programs.map((program) => standingOf(program, runtime.kind)));
    print(
      'Programs',
      programs.map(({ name, version }, index) => [`${name} ${version}`, describe(standings[index]!)]),
    );
    print('Abilities', await abilities(runtime, hasEngine));
    return standings.some(({ state }) => state === 'missing') ? 3 : 0;
  } finally {
    await runtime.dispose();
  }
}

function whyThisRuntime(hasEngine: boolean): string {
  if (!['', 'auto'].includes(process.env.ACKPROOF_RUNTIME ?? '')) return 'ACKPROOF_RUNTIME says so';
  return hasEngine ? 'a Docker engine answers' : 'no Docker engine answers';
}

async function defaultPrograms(): Promise<Program[]> {
  const services = [...(await defaultBrokerPlans()), dependencyPlan(true)].flatMap((plan) => layOut(plan, []).services);
  return [...new Map(services.map(({ program }) => [program.name, program])).values()];
}

function describe({ state, detail }: Standing): string {
  return `${{ ready: 'ready', later: 'on first use', missing: 'MISSING' }[state]}: ${detail}`;
}

async function abilities(runtime: Runtime, hasEngine: boolean): Promise<Row[]> {
  const sandbox = await openSandbox();
  await sandbox.dispose();
  const notIsolated = sandbox.whyNotIsolated;
  const row = (name: string, gap: string | undefined, remedy: string): Row => [
    name,
    gap ? `no: ${gap}. ${remedy}.` : 'yes',
  ];
  return [
    row('power loss', await runtime.lacks('power-loss'), 'Run as root on Linux, with e2fsprogs installed'),
    row('memory limit', await runtime.lacks('memory-limit'), 'Use a Docker engine that has the memory cgroup'),
    row(
      'consumer.image, --attach',
      hasEngine ? undefined : 'they need a Docker engine',
      'Start one, or set DOCKER_HOST',
    ),
    row(
      "isolating a consumer's network",
      notIsolated,
      'Stray connections are then noticed, not prevented: see docs/isolation.md',
    ),
  ];
}

function print(title: string, rows: Row[]): void {
  const width = Math.max(...rows.map(([name]) => name.length));
  console.log(`\n${title}`);
  for (const [name, says] of rows) console.log(`  ${name.padEnd(width)}  ${says}`);
}
