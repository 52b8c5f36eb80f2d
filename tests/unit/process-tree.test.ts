import { existsSync } from 'node:fs';
import { afterEach, describe, expect, test } from 'vitest';
import { runToEnd, startTree, type ProcessTree } from '../../harness/runtime/process-tree.ts';
import { isAlive, PATIENTLY } from '../support/processes.ts';

const trees: ProcessTree[] = [];
afterEach(() => Promise.all(trees.splice(0).map((tree) => tree.kill())));

function shell(script: string, env: Record<string, string> = {}): { tree: ProcessTree; lines: string[] } {
  const lines: string[] = [];
  const tree = startTree(['sh', '-c', script], {
    env: { PATH: process.env.PATH, NODE: process.execPath, ...env },
    onOutput: (line) => lines.push(line),
  });
  trees.push(tree);
  return { tree, lines };
}

test('it gives the exit status, both streams, a last line without its end, and only the given environment', async () => {
  const { tree, lines } = shell('printf "é\\r\\n"; echo error >&2; printf "$GIVEN$HOME"; exit 7', { GIVEN: 'last' });
  expect(await tree.exited).toBe('code 7');
  await tree.gone();
  expect(lines.sort()).toEqual(['error', 'last', 'é']);
  expect(tree.pids()).toEqual([]);
  expect(tree.signal('SIGTERM')).toBe(false);
});

test('a line that never ends is cut, and the next one is whole', async () => {
  const { tree, lines } = shell('head -c 20000000 /dev/zero | tr "\\0" x; echo; echo next');
  await tree.gone();
  expect(lines).toEqual(['x'.repeat(8192), 'next']);
});

test('a command that cannot be started, or fails, says why', async () => {
  await expect(runToEnd(['/no/such/program'], { env: {} })).rejects.toThrow(/Could not start \/no\/such.*ENOENT/);
  await expect(runToEnd(['/bin/sh', '-c', 'echo why; exit 2'], { env: {} })).rejects.toThrow('(code 2):\nwhy');
});

test('a signal can be aimed at the program inside the shell, or at its child', async () => {
  const PROGRAM = `
    const name = process.send ? 'child' : 'main';
    for (const signal of ['SIGUSR2', 'SIGTERM', 'SIGHUP']) process.on(signal, () => console.log(name, signal));
    setInterval(() => {}, 1000);
    if (process.send) console.log('ready');
    else require('child_process').spawn(process.execPath, process.execArgv, { stdio: [0, 1, 2, 'ipc'] });`;
  const { tree, lines } = shell('"$NODE" -e "$PROGRAM"; echo the shell went on', { PROGRAM });
  const printed = async (count: number): Promise<string[]> => {
    await expect.poll(() => lines.length, PATIENTLY).toBeGreaterThanOrEqual(count);
    return lines.splice(0).sort();
  };
  await printed(1);
  tree.signal('SIGTERM', 'main');
  expect(await printed(1)).toEqual(['main SIGTERM']);
  tree.signal('SIGUSR2', 'child');
  expect(await printed(1)).toEqual(['child SIGUSR2']);
  tree.signal('SIGHUP', 'tree');
  expect(await printed(2)).toEqual(['child SIGHUP', 'main SIGHUP']);
  expect(await tree.exited).toBe('SIGHUP');
});

describe.runIf(existsSync('/proc/self/stat'))('with /proc', () => {
  test('daemons and children without the environment are found and killed, and other trees are not', async () => {
    const other = shell('sleep 600');
    const { tree, lines } = shell(`
      (setsid sh -c 'echo $$; exec sleep 600' &)
      (env -i /bin/sh -c 'echo $$; exec /bin/sleep 600' &)`);
    expect(await tree.exited).toBe('code 0');
    await expect.poll(() => lines.length, PATIENTLY).toBe(2);
    const daemons = lines.map(Number);
    expect(new Set(tree.pids())).toEqual(new Set(daemons));
    await tree.kill();
    expect(daemons.filter(isAlive)).toEqual([]);
    expect(isAlive(other.tree.pid)).toBe(true);
  });

  test('it is busy while any process of it computes, and not while all wait', async () => {
    const { tree, lines } = shell('(echo spinning; while :; do :; done) & wait');
    await expect.poll(() => lines, PATIENTLY).toEqual(['spinning']);
    await expect.poll(() => tree.busy(), PATIENTLY).toBe(true);
    tree.signal('SIGSTOP');
    await expect.poll(() => tree.busy(), PATIENTLY).toBe(false);
  });
});
