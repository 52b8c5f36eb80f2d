import type { Service } from '../runtime/service.ts';
import { toxiproxyProgram } from '../runtime/toxiproxy-program.ts';
import { pingToxiproxy } from './toxiproxy.ts';

/** Its ports are `api`, and `route0` and up for proxies to listen on (at `place.bindHost`). */
export function toxiproxyService(routes: number): Service {
  const ports = ['api', ...Array.from({ length: routes }, (_, index) => `route${index}`)];
  return {
    name: 'toxiproxy',
    program: toxiproxyProgram,
    ports,
    published: ports,
    ready: /Starting Toxiproxy HTTP server/,
    probe: (address) =>
      pingToxiproxy(address('api')).then(
        () => true,
        () => false,
      ),
    healthCheck: (place) => ['/toxiproxy-cli', '--host', `http://127.0.0.1:${place.port('api')}`, 'list'],
    plan: (place) => ({
      // The quietest level that has the ready line.
      env: { LOG_LEVEL: 'info' },
      command: [place.path('toxiproxy'), '-host', place.bindHost, '-port', String(place.port('api'))],
    }),
  };
}
