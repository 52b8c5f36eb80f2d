// A program's output as lines, in bounded memory however much it prints.
import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import type { Command } from './service.ts';

const MAX_LINE_LENGTH = 8192;

/** Unlike node:readline, this does not keep all of a line that never ends. */
export function readLines(stream: Readable, onLine: (line: string) => void): void {
  let unfinished = '';
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split('\n').map((line) => line.slice(0, MAX_LINE_LENGTH));
    unfinished = lines.pop() ?? '';
    for (const line of lines) onLine(line.endsWith('\r') ? line.slice(0, -1) : line);
  });
  stream.once('end', () => unfinished && onLine(unfinished));
}

export function failureOf(command: Command, ending: string, output: string): Error {
  return new Error(`${basename(command[0])} failed (${ending}):\n${output}`);
}

export class LastLines {
  private readonly lines: string[] = [];

  constructor(private readonly limit: number) {}

  add(line: string): void {
    if (this.lines.push(line) >= 2 * this.limit) this.lines.splice(0, this.limit);
  }

  text(count = this.limit): string {
    return this.lines.slice(-count).join('\n');
  }
}
