import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { endianness } from 'node:os';
import type { Address } from '../service.ts';
import { plainHost } from './destination.ts';

export interface TcpSocket {
  /** On Linux, its inode. */
  id: string;
  state: 'listening' | 'connecting' | 'connected';
  localPort: number;
  remote: Address;
}

const states: Record<string, TcpSocket['state']> = { '0A': 'listening', '02': 'connecting' };

/** The TCP sockets in the network namespace of the process whose folder in /proc is given. It takes milliseconds. */
export async function readTcpTable(proc: string): Promise<TcpSocket[]> {
  const files = [`${proc}/net/tcp`, ...[`${proc}/net/tcp6`].filter(existsSync)];
  const tables = await Promise.all(files.map((file) => readFile(file, 'latin1')));
  return tables
    .flatMap((table) => table.split('\n').slice(1, -1))
    .map((line) => line.trim().split(/ +/))
    .filter((fields) => fields[9] !== '0') // No process has it any more.
    .map(([, local = '', remote = '', state = '', , , , , , id = '']) => ({
      id,
      state: states[state] ?? 'connected',
      localPort: parseAddress(local).port,
      remote: parseAddress(remote),
    }));
}

/** The kernel prints an address as 32-bit words in the machine's byte order. */
function parseAddress(text: string): Address {
  const [words = '', port = ''] = text.split(':');
  const bytes = Buffer.from(words, 'hex');
  if (endianness() === 'LE') bytes.swap32();
  const host = bytes.length === 4 ? bytes.join('.') : plainHost(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:'));
  return { host, port: parseInt(port, 16) };
}
