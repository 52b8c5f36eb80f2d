// Runs the built command line as a user would, on scenarios that extend the reference consumer's.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { afterAll } from 'vitest';
import { stringify } from 'yaml';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(ROOT, 'dist/harness/cli/main.js');
export const REFERENCE = join(ROOT, 'scenarios/consumers/_reference.yaml');

const folders = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), 'test ü-')));
  return folders.at(-1);
}

export function ackproof(args, options = {}) {
  return execa(process.execPath, [MAIN, ...args], { reject: false, all: true, stdin: 'ignore', ...options });
}

export function scenarioFile(keys, folder = scratch()) {
  const file = join(folder, 'scenario.yaml');
  writeFileSync(file, stringify({ extends: REFERENCE, name: 'test', broker: { kind: 'jetstream' }, ...keys }));
  return file;
}

export function readOut(out) {
  const result = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
  const events = (trial) =>
    readFileSync(join(out, trial.history), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  /** By the name of its variant. */
  const scenario = (variant) => result.scenarios.find(({ name }) => name.endsWith(variant));
  return { out, result, events, scenario };
}

/** `ackproof run` of files, or of one scenario given by its keys. */
export async function run(what, flags = [], options = {}) {
  const out = join(scratch(), 'out');
  const files = Array.isArray(what) ? what : [scenarioFile(what)];
  const { exitCode, all } = await ackproof(['run', ...files, '--out', out, ...flags], options);
  if (exitCode === 2) throw new Error(all);
  return { exitCode, text: all, ...readOut(out) };
}

export const kinds = ({ anomalies }) => [...new Set(anomalies.map(({ kind }) => kind))].sort();
export const worker = (flags) => ({ command: `node worker.js ${flags}` });
