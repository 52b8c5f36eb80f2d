// A program's output as lines, in bounded memory however much it prints.
import type { Readable } from 'node:stream';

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
