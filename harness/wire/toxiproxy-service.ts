import { get } from 'node:http';
import type { Address, Service } from '../runtime/service.ts';
import { toxiproxyProgram } from '../runtime/toxiproxy-program.ts';

/** Its ports are `api`, and `route0` and up for proxies to listen on (at `place.bindHost`). */
export function toxiproxyService(routes: number): Service {
  const ports = ['api', ...Array.from({ length: routes }, (_, index) => `route${index}`)];
  return {
    name: 'toxiproxy',
    program: toxiproxyProgram,
    ports,
    published: ports,
    ready: /Starting Toxiproxy HTTP server/,
    probe: (address) => answers(address('api')),
    healthCheck: (place) => ['/toxiproxy-cli', '--host', `http://127.0.0.1:${place.port('api')}`, 'list'],
    plan: (place) => ({
      // The quietest level that has the ready line.
      env: { LOG_LEVEL: 'info' },
      command: [place.path('toxiproxy'), '-host', place.bindHost, '-port', String(place.port('api'))],
    }),
  };
}

function answers(api: Address): Promise<boolean> {
  return new Promise((resolve) => {
    get({ ...api, path: '/version', agent: false }, (response) => resolve(response.resume().statusCode === 200)).on(
      'error',
      () => resolve(false),
    );
  });
}
