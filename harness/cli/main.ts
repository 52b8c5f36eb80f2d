#!/usr/bin/env node
// Each command is loaded only when it is used, so that --help and a refusal are quick.
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { InputError } from '../input-error.ts';
import { VERSION } from '../package.ts';
import type { ExploreFlags } from './explore.ts';
import type { InitOptions } from './init.ts';
import type { ReportFlags } from './report.ts';
import type { RunFlags } from './run.ts';

const whole = (least: number, most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) < least || Number(text) > most) {
    throw new InvalidArgumentError(`It must be a whole number from ${least} to ${most}.`);
  }
  return Number(text);
};

function shard(text: string): { index: number; of: number } {
  const [index = 0, of = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > of) throw new InvalidArgumentError('It must be I/N, with I from 1 to N, such as 2/3.');
  return { index, of };
}

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(',')];

const withTags = (command: Command): Command =>
  command
    .argument('[files-or-folders...]', 'scenarios (default: the built-in tour)')
    .option('--tag <tag>', 'only scenarios with this tag (repeatable)', collect)
    .option('--skip-tag <tag>', 'leave out scenarios with this tag (repeatable)', collect);

const baseline = new Option('--baseline <dir>', 'an earlier out folder or result.json to compare with');

const withLab = (command: Command): Command =>
  command
    .option('--out <dir>', 'where results, histories and repro files go', 'ackproof-report')
    .addOption(
      new Option('--runtime <runtime>', 'how servers are run')
        .choices(['auto', 'containers', 'native'])
        .default('auto'),
    )
    .addOption(new Option('--attach', 'use the servers of the standing lab in compose/').conflicts('runtime'))
    .option('--seed <n>', 'for whatever is random (default: a new one)', whole(0, 2 ** 32 - 1))
    .option('--jobs <n>', 'how many trials run at once (default: by the number of cores)', whole(1, 32));

/** A command gives its exit code. */
const exitWith =
  <Args extends unknown[]>(command: (...args: Args) => Promise<number>) =>
  async (...args: Args): Promise<void> => {
    process.exitCode = await command(...args);
  };

const program = new Command('ackproof')
  .description('Crashes a real consumer on a real broker, and checks that no message is lost or handled twice.')
  .version(VERSION)
  .exitOverride();

withLab(withTags(program.command('run')))
  .description('run scenarios, and write a report')
  .option('--repeat <n>', 'run each scenario this many times, and count the verdicts', whole(1, 10_000), 1)
  .option('--shard <i/n>', 'run only this share of the scenarios and sweeps', shard)
  .addOption(baseline)
  .option('--pause-on-failure', 'at the first violation, keep the servers up and say how to look inside')
  .action(exitWith(async (paths: string[], flags: RunFlags) => (await import('./run.ts')).run(paths, flags)));

withLab(withTags(program.command('explore')))
  .description('search for a schedule of several faults that breaks the consumer, and shrink it')
  .option('--budget <duration>', 'how long to search, for each scenario', '60s')
  .action(
    exitWith(async (paths: string[], flags: ExploreFlags) => (await import('./explore.ts')).explore(paths, flags)),
  );

withTags(program.command('list'))
  .description('list scenarios, with their tags and what they expect')
  .action(exitWith(async (paths: string[], flags: RunFlags) => (await import('./list.ts')).list(paths, flags)));

program
  .command('check')
  .description('judge a stored history again')
  .argument('<history>', 'a .jsonl file from an out folder')
  .action(exitWith(async (history: string) => (await import('./check.ts')).check(history)));

program
  .command('report')
  .description('merge stored results, such as shards, and write their reports')
  .argument('<dirs...>', 'out folders')
  .option('--out <dir>', 'where the merged result and the reports go', 'ackproof-report')
  .addOption(baseline)
  .action(exitWith(async (dirs: string[], flags: ReportFlags) => (await import('./report.ts')).report(dirs, flags)));

program
  .command('trace')
  .description("tell one message's life in order")
  .argument('<out>', 'an out folder, or one history')
  .argument('<message>', 'its id, or its place in publish order')
  .action(exitWith(async (out: string, message: string) => (await import('./trace.ts')).trace(out, message)));

program
  .command('doctor')
  .description('say what this machine can run, and how to mend what it cannot')
  .action(exitWith(async () => (await import('./doctor.ts')).doctor()));

program
  .command('init')
  .description('write a commented scenario for your own consumer')
  .argument('[file]', 'the file to write', 'ackproof.yaml')
  .option('--broker <kind>', 'the kind of broker', 'rabbitmq')
  .option('--command <command>', 'what starts your consumer', 'npm start')
  .action(exitWith(async (file: string, options: InitOptions) => (await import('./init.ts')).init(file, options)));

// A reader that has seen enough, such as `head`, is no error, and a run goes on to write its report.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
  else {
    process.exitCode = error instanceof InputError ? 2 : 3;
    console.error(error instanceof InputError ? error.message : `ackproof could not run: ${(error as Error).message}`);
  }
}
