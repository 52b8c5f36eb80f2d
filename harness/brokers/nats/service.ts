import type { Place, Service } from '../../runtime/service.ts';
import { program } from './program.ts';
import type { Settings } from './settings.ts';

export function nodeCount(settings: Settings): number {
  return settings.kind === 'jetstream' ? settings.nodes : 1;
}

export function natsServices(settings: Settings, losesPower: boolean): Service[] {
  const names = Array.from({ length: nodeCount(settings) }, (_, index) => `nats-${index + 1}`);
  return names.map((name) => ({
    name,
    program: program(settings.version),
    ports: ['client', 'monitor', 'route'],
    published: ['client', 'monitor'],
    plan: (place) => ({
      // The server's configuration format takes JSON.
      files: { 'nats.conf': JSON.stringify(configuration(settings, name, names, place), null, 2) },
      command: [place.path('nats-server'), '--config', `${place.configDir}/nats.conf`],
    }),
    ready: /Server is ready/,
    healthCheck: (place) => ['wget', '-q', '-O', '-', `http://127.0.0.1:${place.port('monitor')}/healthz`],
    losesPower,
  }));
}

function configuration({ server, user, password }: Settings, name: string, names: string[], place: Place): object {
  const listen = (port: string): string => `${place.bindHost}:${place.port(port)}`;
  const routes = names.map((node) => place.addressOf(node, 'route')).map(({ host, port }) => `nats://${host}:${port}`);
  return {
    ...server,
    server_name: name,
    listen: listen('client'),
    http: listen('monitor'),
    // Also for core NATS, whose outputs are read from streams.
    jetstream: { ...(typeof server.jetstream === 'object' && server.jetstream), store_dir: place.dataDir },
    ...(user !== undefined && { authorization: { user, password } }),
    // Unless told not to, a cluster gives its clients the nodes' own addresses, which lead around the proxies.
    ...(names.length > 1 && { cluster: { name: 'ackproof', listen: listen('route'), routes, no_advertise: true } }),
  };
}
