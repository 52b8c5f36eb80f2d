// The toolchains that installs need, and whether the user has them already.
import { accessSync, constants } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { runToEnd } from '../process-tree.ts';

export interface Tool {
  executable: string;
  /** Makes it print its version. */
  versionArgument: string;
  oldest: string;
  conda: { name: string; version: string };
}

export const GO: Tool = {
  executable: 'go',
  versionArgument: 'version',
  oldest: '1.26',
  conda: { name: 'go-nocgo', version: '1.26' },
};
export const JAVA: Tool = {
  executable: 'java',
  versionArgument: '-version',
  oldest: '17',
  conda: { name: 'openjdk', version: '21' },
};
export const MAVEN: Tool = {
  executable: 'mvn',
  versionArgument: '--version',
  oldest: '3.6.3',
  conda: { name: 'maven', version: '3.9' },
};

export function findOnPath(executable: string, path = process.env.PATH ?? ''): string | undefined {
  const folders = path.split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, executable)).find(isExecutable);
}

/** Its installer puts a shell function in its place, and names the program in MAMBA_EXE. */
export function findMicromamba(): string | undefined {
  return findOnPath('micromamba') ?? process.env.MAMBA_EXE;
}

/** The one on the PATH, if it runs and is new enough. */
export async function findTool({ executable, versionArgument, oldest }: Tool): Promise<string | undefined> {
  const found = findOnPath(executable);
  if (!found) return undefined;
  const output = await runToEnd([found, versionArgument], { env: process.env }).catch(() => '');
  const version = /(?:version go|version "|Maven )(\d[\d.]*)/.exec(output)?.[1];
  return version && version.localeCompare(oldest, 'en', { numeric: true }) >= 0 ? found : undefined;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
