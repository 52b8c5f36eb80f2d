// The cache's own logic, with a script in micromamba's place. The real installs are what every integration test runs on.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { makeTempFolder, type TempFolder } from '../../harness/runtime/leftovers.ts';
import { install, installed } from '../../harness/runtime/native/install.ts';
import { harnessModule, isAlive, nodeRunning, PATIENTLY } from '../support/processes.ts';

const program = { name: 'server', version: '1', recipe: { conda: ['server=1'] }, paths: { it: { native: 'server' } } };
let home: TempFolder;
const at = (path: string): string => join(home.path, path);
const attempts = (): number[] =>
  (existsSync(at('log')) ? readFileSync(at('log'), 'utf8').split('\n') : []).filter(Boolean).map(Number);

function installerEndsWith(ending: string): void {
  const script = `#!/bin/sh\nwhile [ "$1" != --prefix ]; do shift; done\nmkdir "$2"; : >"$2/server"; echo $$ >>"${at('log')}"\n`;
  writeFileSync(at('bin/micromamba'), script + ending, { mode: 0o755 });
}

beforeEach(() => {
  home = makeTempFolder();
  mkdirSync(at('bin'));
  vi.stubEnv('ACKPROOF_CACHE', at('cache'));
  vi.stubEnv('PATH', `${at('bin')}:${process.env.PATH}`);
});
afterEach(() => (vi.unstubAllEnvs(), home.remove()));

test('two installs at once make one, and one that has lost a file is made again', async () => {
  installerEndsWith('');
  const progress: string[] = [];
  const [first, second] = await Promise.all([1, 2].map(() => install(program, (line) => progress.push(line))));
  expect(second).toBe(first);
  expect(attempts()).toHaveLength(1);
  expect(progress.join('\n')).toMatch(/Installing server 1 into[^]*Installed server 1/);

  rmSync(join(first!, 'server'));
  expect(existsSync(join(await install(program), 'server'))).toBe(true);
});

test("a failed install gives the installer's words, and leaves nothing", async () => {
  installerEndsWith('echo no such package; exit 1');
  await expect(install(program)).rejects.toThrow(/Could not install server 1: .*\nno such package/);
  expect(readdirSync(at('cache'))).toEqual([]);
});

test('an install that is killed half way is stopped, never used, and done again', async () => {
  installerEndsWith('exec sleep 600');
  const [node, ...args] = nodeRunning(
    `await (await import(${harnessModule('runtime/native/install.ts')})).install(${JSON.stringify(program)})`,
  );
  const run = spawn(node, args, { stdio: 'inherit' });
  await expect.poll(attempts, PATIENTLY).toHaveLength(1);
  expect(installed(program)).toBeUndefined();
  run.kill('SIGKILL');
  await expect.poll(() => attempts().filter(isAlive), PATIENTLY).toEqual([]);
  await expect.poll(() => readdirSync(at('cache')), PATIENTLY).toEqual([]);

  installerEndsWith('');
  expect(await install(program)).toBe(installed(program));
  expect(attempts()).toHaveLength(2);
});

test('without micromamba, the message says what to install', async () => {
  vi.stubEnv('PATH', at('bin'));
  vi.stubEnv('MAMBA_EXE', undefined);
  await expect(install(program)).rejects.toThrow(/^ackproof .* needs Docker or micromamba/);
});
