// Whether there is a Docker engine, without the half second that it takes to load a client.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';

const ANSWER_WITHIN_MS = 3000;

/** An engine on another machine does not count: ports are published on its loopback, out of the harness's reach. */
function isLocal(hostname: string): boolean {
  return ['localhost', '127.0.0.1'].includes(hostname);
}

export async function engineAnswers(): Promise<boolean> {
  return (await Promise.all(candidates().map(ping))).includes(true);
}

type Endpoint = { socketPath: string } | { host: string; port: string };

/** Where testcontainers looks. */
function candidates(): Endpoint[] {
  const { DOCKER_HOST, XDG_RUNTIME_DIR = `/run/user/${process.getuid?.()}` } = process.env;
  if (DOCKER_HOST) {
    if (!URL.canParse(DOCKER_HOST)) return [];
    const { protocol, pathname, hostname, port } = new URL(DOCKER_HOST);
    if (protocol === 'unix:') return [{ socketPath: pathname }];
    return protocol === 'tcp:' && isLocal(hostname) ? [{ host: hostname, port }] : [];
  }
  return ['/var/run', XDG_RUNTIME_DIR, `${homedir()}/.docker/run`, `${homedir()}/.docker/desktop`]
    .map((folder) => ({ socketPath: `${folder}/docker.sock` }))
    .filter(({ socketPath }) => existsSync(socketPath));
}

async function ping(endpoint: Endpoint): Promise<boolean> {
  const { get } = await import('node:http');
  return new Promise((resolve) => {
    const options = { ...endpoint, path: '/_ping', agent: false, signal: AbortSignal.timeout(ANSWER_WITHIN_MS) };
    get(options, (response) => resolve(response.resume().statusCode === 200)).on('error', () => resolve(false));
  });
}
