import type { Place, Service } from '../../runtime/service.ts';
import { program } from './program.ts';
import type { Settings } from './settings.ts';

const DURABLE = { appendonly: 'yes', appendfsync: 'always' };

export function redisService(settings: Settings, losesPower: boolean): Service {
  return {
    name: 'redis',
    program: program(settings.version),
    ports: ['client'],
    published: ['client'],
    plan: (place) => ({
      files: {
        'redis.conf': directives(settings, place)
          .map((words) => `${words.map(quote).join(' ')}\n`)
          .join(''),
      },
      command: [place.path('redis-server'), `${place.configDir}/redis.conf`],
    }),
    ready: /Ready to accept connections/,
    losesPower,
  };
}

function directives({ server, user, password }: Settings, place: Place): string[][] {
  const own = Object.entries({ ...DURABLE, ...server }).map(([name, value]) => [name, ...value.trim().split(/\s+/)]);
  const secret = password ? `>${password}` : 'nopass';
  return [
    ...own,
    ['bind', place.bindHost],
    ['port', String(place.port('client'))],
    ['dir', place.dataDir],
    // In a container, the proxy connects from another address.
    ['protected-mode', 'no'],
    ['user', user ?? 'default', 'on', secret, 'allkeys', 'allchannels', 'allcommands'],
    ...(user === undefined || user === 'default' ? [] : [['user', 'default', 'off']]),
  ];
}

/** Redis reads `\"`, `\\` and `\n` between double quotes as JSON does. */
function quote(word: string): string {
  return JSON.stringify(word);
}
