import type { Program } from '../../runtime/service.ts';

export function program(version = '8.8.0'): Program {
  return {
    name: 'redis',
    version,
    image: `redis:${version}`,
    imageUser: 'redis',
    imageData: '/data',
    recipe: { conda: [`redis-server=${version}`] },
    paths: {
      'redis-server': { image: '/usr/local/bin/redis-server', native: 'bin/redis-server' },
      'redis-cli': { image: '/usr/local/bin/redis-cli', native: 'bin/redis-cli' },
    },
  };
}
