import type { Program } from '../../runtime/service.ts';

export function program(version = '2.14.7'): Program {
  return {
    name: 'nats',
    version,
    image: `nats:${version}`,
    imageData: '/data',
    recipe: { go: `github.com/nats-io/nats-server/v2@v${version}` },
    paths: { 'nats-server': { image: '/nats-server', native: 'bin/nats-server' } },
  };
}
