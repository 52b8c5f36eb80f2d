// The process that lives in a sandbox's namespaces, and does there what the harness cannot do from outside.
// A socket stays in the namespace in which it was made, so the keeper hands its sockets over and relays no byte.
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

/** @import { Handle, Reply, Request } from './namespace.ts' */

/**
 * @param {import('node:net').ListenOptions} options
 * @returns {Promise<import('node:net').Server>}
 */
async function listen(options) {
  const server = createServer().listen(options);
  await once(server, 'listening');
  return server;
}

/**
 * Shows a file with the text, or else a listening socket, in place of `path`. The mount outlives the file's own name.
 * @param {string} path
 * @param {string | undefined} text
 */
async function cover(path, text) {
  const folder = mkdtempSync(join(tmpdir(), 'ackproof-cover-'));
  // A socket's path is limited to about 100 bytes, so it is made by a relative name.
  const name = basename(folder);
  let server;
  try {
    process.chdir(folder);
    if (text === undefined) server = await listen({ path: name });
    else writeFileSync(name, text);
    chmodSync(name, server ? 0o666 : 0o644);
    execFileSync('mount', ['-n', '--bind', join(folder, name), path], { stdio: 'pipe' });
    return server;
  } catch (error) {
    server?.close();
    throw error;
  } finally {
    process.chdir('/');
    rmSync(folder, { recursive: true });
  }
}

/**
 * @param {Request} request
 * @returns {Promise<Handle | undefined>}
 */
async function carryOut(request) {
  switch (request.do) {
    case 'ip':
      execFileSync('ip', [`-${request.family}`, '-batch', '-'], { input: request.lines.join('\n'), stdio: 'pipe' });
      return undefined;
    case 'listen':
      return listen({ host: request.host, port: request.port });
    case 'bind-udp': {
      const socket = createSocket('udp4').bind(request.port, '127.0.0.1');
      await once(socket, 'listening');
      return socket;
    }
    case 'cover':
      return cover(request.path, request.text);
  }
}

/**
 * @param {Reply} reply
 * @param {Handle} [handle]
 */
function send(reply, handle) {
  process.send?.(reply, handle, undefined, () => handle?.close());
}

// One at a time, since `cover` changes the working folder.
let queue = Promise.resolve();
process.on('message', (/** @type {Request & { id: number }} */ request) => {
  queue = queue
    .then(() => carryOut(request))
    .then(
      (handle) => send({ id: request.id }, handle),
      (/** @type {NodeJS.ErrnoException} */ error) => send({ id: request.id, error: error.message, code: error.code }),
    );
});

// The channel closes however the harness ends, SIGKILL included.
process.on('disconnect', () => void queue.finally(() => process.exit()));
