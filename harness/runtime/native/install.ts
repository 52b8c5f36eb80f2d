// Installs programs into the cache, each with the package manager of its own language.
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { runToEnd } from '../process-tree.ts';
import type { Command, Program, Recipe } from '../service.ts';
import { cacheFolder, digestOf, ensureEntry, lookUpEntry, openToAll, type Entry } from './cache.ts';
import { findMicromamba, findTool, GO, JAVA, MAVEN, type Tool } from './tools.ts';

type Progress = (line: string) => void;
type Package = Pick<Program, 'name' | 'version' | 'recipe' | 'refusesRoot'> & {
  paths: Record<string, { native: string }>;
};

/** For a program that root runs as another user, when that user cannot get to root's own cache. */
const SHARED_CACHE = '/var/cache/ackproof';
const PROGRESS_EVERY_MS = 15_000;

export const NO_MICROMAMBA =
  'ackproof runs real servers, and needs Docker or micromamba to get them. Either start a Docker engine ' +
  '(https://docs.docker.com/engine/install/), or put micromamba on the PATH ' +
  '(https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html).';

export function runsAsNobody(program: Pick<Program, 'refusesRoot'>): boolean {
  return program.refusesRoot === true && process.getuid?.() === 0;
}

/** The program's folder, if it is installed. */
export function installed(program: Package): string | undefined {
  return lookUpEntry(entryOf(program));
}

/** The program's folder. Installs it first if need be. */
export function install(program: Package, onProgress: Progress = () => {}): Promise<string> {
  const title = `${program.name} ${program.version}`;
  const entry = entryOf(program);
  const fill = async (folder: string, scratch: string): Promise<void> => {
    const began = Date.now();
    const elapsed = (): string => `${Math.round((Date.now() - began) / 1000)} s`;
    onProgress(`Installing ${title} into ${dirname(entry.link)} (only this once)`);
    const ticker = setInterval(() => onProgress(`Still installing ${title} (${elapsed()})`), PROGRESS_EVERY_MS);
    try {
      await follow(program.recipe, { folder, scratch, onProgress });
      if (runsAsNobody(program)) await runToEnd(['chmod', '-R', 'a+rX', folder], { env: process.env });
    } finally {
      clearInterval(ticker);
    }
    onProgress(`Installed ${title} in ${elapsed()}`);
  };
  const onWait = (): void => onProgress(`Waiting for another install of ${title}`);
  return ensureEntry(entry, fill, onWait).catch((cause: Error) => {
    if (cause.message === NO_MICROMAMBA) throw cause;
    throw new Error(`Could not install ${title}: ${cause.message}`, { cause });
  });
}

export function entryOf(program: Package): Entry {
  const cache = runsAsNobody(program) && !openToAll(cacheFolder()) ? SHARED_CACHE : cacheFolder();
  const digest = digestOf(JSON.stringify(program.recipe));
  return {
    link: join(cache, `${program.name}-${program.version.replace(/[^\w.-]/g, '_')}-${digest}`),
    contents: Object.values(program.paths).map((path) => path.native),
  };
}

/** Downloads and build products go to `scratch`, so that nothing lands in the home folder. */
interface Job {
  folder: string;
  scratch: string;
  onProgress: Progress;
}

function follow(recipe: Recipe, job: Job): Promise<void> {
  if ('conda' in recipe) return withConda(recipe.conda, job);
  return 'go' in recipe ? withGo(recipe.go, job) : withMaven(recipe.maven, job);
}

async function withConda(specs: string[], job: Job): Promise<void> {
  const micromamba = findMicromamba();
  if (!micromamba) throw new Error(NO_MICROMAMBA);
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  await run([micromamba, 'create', '--yes', '--quiet', '--prefix', job.folder, ...channel, ...specs], job, {
    MAMBA_ROOT_PREFIX: job.scratch,
    CONDA_PKGS_DIRS: join(job.scratch, 'packages'),
    XDG_CACHE_HOME: job.scratch,
    MAMBA_REGISTER_ENVS: 'false',
  });
}

async function withGo(mainPackage: string, job: Job): Promise<void> {
  await run([await tool(GO, job), 'install', '-modcacherw', '-trimpath', '-ldflags=-s -w', mainPackage], job, {
    GOBIN: join(job.folder, 'bin'),
    GOPATH: join(job.scratch, 'go'),
    GOMODCACHE: join(job.scratch, 'modules'),
    GOCACHE: join(job.scratch, 'build'),
    CGO_ENABLED: '0',
  });
}

/** Also links `bin/java`, to run them with. */
async function withMaven(artifacts: string[], job: Job): Promise<void> {
  const [java, maven] = await Promise.all([tool(JAVA, job), tool(MAVEN, job)]);
  await writeFile(join(job.scratch, 'pom.xml'), pom(artifacts));
  const goal = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';
  const folders = [`-Dmaven.repo.local=${join(job.scratch, 'm2')}`, `-DoutputDirectory=${join(job.folder, 'libs')}`];
  await run([maven, '--batch-mode', '--quiet', goal, '-DincludeScope=runtime', ...folders], job, {
    PATH: [dirname(java), process.env.PATH].join(delimiter),
  });
  await mkdir(join(job.folder, 'bin'));
  await symlink(java, join(job.folder, 'bin/java'));
}

function pom(artifacts: string[]): string {
  const dependencies = artifacts.map((artifact) => {
    const [group, name, version] = artifact.split(':');
    return `<dependency><groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version></dependency>`;
  });
  return `<project>
    <modelVersion>4.0.0</modelVersion><groupId>ackproof</groupId><artifactId>install</artifactId><version>1</version>
    <dependencies>${dependencies.join('')}</dependencies>
  </project>`;
}

/** The user's own if it is new enough, else conda-forge's. */
async function tool(wanted: Tool, { onProgress }: Job): Promise<string> {
  const own = await findTool(wanted);
  if (own) return own;
  const { name, version } = wanted.conda;
  const native = `bin/${wanted.executable}`;
  const fallback = { name, version, recipe: { conda: [`${name}=${version}`] }, paths: { main: { native } } };
  return join(await install(fallback, onProgress), native);
}

/** With the user's environment, which holds their proxies, mirrors and certificates. */
async function run(command: Command, { scratch }: Job, env: Record<string, string>): Promise<void> {
  await runToEnd(command, { cwd: scratch, env: { ...process.env, TMPDIR: scratch, ...env } });
}
