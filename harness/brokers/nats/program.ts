import type { Program } from '../../runtime/service.ts';

export function program(version = '2.14.7'): Program {
  return {
    name: 'nats',
    version,
    // The default image has nothing to run a health check with.
    image: `nats:${version}-alpine`,
    imageData: '/data',
    recipe: { go: `github.com/nats-io/nats-server/v2@v${version}` },
    paths: { 'nats-server': { image: 'nats-server', native: 'bin/nats-server' } },
  };
}
