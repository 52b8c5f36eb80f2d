// A container that exists: following its output, signalling it, waiting for its end, and running commands in it.
import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { failureOf, readLines } from '../output.ts';
import type { Command } from '../service.ts';
import type { Launch } from '../supervised.ts';
import type { Container, Docker, Engine } from './engine.ts';

export type OnOutput = (line: string) => void;

export interface ContainerLaunch extends Launch {
  /** Stops watching it, and leaves it running. */
  letGo(): void;
}

export interface Output {
  read: Promise<unknown>;
  stop(): void;
}

/** Starts a container that exists, and is not running. */
export async function relaunch(container: Container, onOutput: OnOutput): Promise<ContainerLaunch> {
  const output = await followOutput(container, onOutput);
  await container.start().catch((error: unknown) => {
    output.stop();
    throw error;
  });
  return launchOf(container, output);
}

export async function followOutput(container: Container, onOutput: OnOutput): Promise<Output> {
  const stream = (await container.attach({ stream: true, stdout: true, stderr: true })) as PassThrough;
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  for (const lines of [stdout, stderr]) readLines(lines, onOutput);
  (container.modem as Docker['modem']).demuxStream(stream, stdout, stderr);
  const read = finished(stream)
    .catch(() => {})
    .then(() => Promise.all([finished(stdout.end()), finished(stderr.end())]));
  return { read, stop: () => stream.destroy() };
}

export function launchOf(container: Container, output: Output): ContainerLaunch {
  const watching = new AbortController();
  const ended = endOf(container, output, watching.signal).catch((error: Error) => {
    output.stop();
    return `lost by the engine: ${error.message}`;
  });
  // 409 says that it is not running any more.
  const signal = async (name: NodeJS.Signals): Promise<void> =>
    void (await container.kill({ signal: name }).catch(unlessStatus(404, 409)));
  const kill = async (): Promise<void> => {
    await signal('SIGKILL');
    await ended;
  };
  return {
    ended,
    signal,
    kill,
    dispose: kill,
    pause: () => container.pause(),
    resume: () => container.unpause(),
    letGo: () => watching.abort(),
  };
}

async function endOf(container: Container, output: Output, abortSignal: AbortSignal): Promise<string> {
  await container.wait({ abortSignal });
  const [{ State }] = await Promise.all([container.inspect(), output.read]);
  return `code ${State.ExitCode}${State.OOMKilled ? ', out of memory' : ''}`;
}

export function unlessStatus(...harmless: number[]): (error: Error & { statusCode?: number }) => void {
  return (error) => {
    if (!harmless.includes(error.statusCode ?? 0)) throw error;
  };
}

export async function execIn(engine: Engine, id: string, command: Command): Promise<string> {
  const { output, exitCode } = await engine.client.container.exec(engine.docker.getContainer(id), command);
  if (exitCode !== 0) throw failureOf(command, `code ${exitCode}`, output);
  return output.replace(/\n$/, '');
}
