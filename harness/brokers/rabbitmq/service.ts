// How RabbitMQ's nodes are started, under either runtime.
import { takesConnections } from '../../runtime/place.ts';
import type { Place, Plan, Service } from '../../runtime/service.ts';
import { INSPECTOR_READY, INSPECTOR_SCRIPT } from './inspector-script.ts';
import { program } from './program.ts';
import type { RabbitSettings } from './settings.ts';

type ServerSettings = Pick<RabbitSettings, 'user' | 'password' | 'nodes' | 'version' | 'memoryLimit' | 'config'>;

export function serverSettings(settings: RabbitSettings): ServerSettings {
  const { user, password, nodes, version, memoryLimit, config } = settings;
  return { user, password, nodes, version, memoryLimit, config };
}

export function rabbitmqServices(settings: ServerSettings, losesPower: boolean): Service[] {
  const names = Array.from({ length: settings.nodes }, (_, index) => `rabbitmq-${index + 1}`);
  return names.map((name) => ({
    name,
    program: program(settings.version),
    ports: ['amqp', 'inspector', 'distribution', 'epmd'],
    published: ['amqp', 'inspector'],
    ready: new RegExp(INSPECTOR_READY),
    healthCheck: (place) => takesConnections(place.port('inspector')),
    losesPower,
    plan: (place) => plan(place, name, names, settings),
    memoryLimit: settings.memoryLimit,
  }));
}

function plan(place: Place, name: string, names: string[], settings: ServerSettings): Plan {
  const nodeName = (service: string): string =>
    `${service}@${place.addressOf(service, 'distribution').host.replace('127.0.0.1', 'localhost')}`;
  const peers = names.map((peer, index) => [`cluster_formation.classic_config.nodes.${index + 1}`, nodeName(peer)]);
  const config = {
    'listeners.tcp.1': `${place.bindHost}:${place.port('amqp')}`,
    default_user: settings.user,
    default_pass: settings.password,
    loopback_users: 'none',
    'log.console.level': 'warning',
    'disk_free_limit.absolute': '5MB',
    ...(names.length > 1 && (Object.fromEntries(peers) as Record<string, string>)),
    ...settings.config,
  };
  const lines = Object.entries(config).map(([key, value]) => `${key} = ${value}\n`);
  return {
    files: { 'rabbitmq.conf': lines.join(''), enabled_plugins: '[].\n', 'inspector.erl': INSPECTOR_SCRIPT },
    env: {
      HOME: place.dataDir,
      RABBITMQ_NODENAME: nodeName(name),
      // Whoever knows the cookie can run code in the nodes.
      RABBITMQ_ERLANG_COOKIE: place.secret,
      RABBITMQ_DIST_PORT: String(place.port('distribution')),
      RABBITMQ_MNESIA_BASE: `${place.dataDir}/mnesia`,
      RABBITMQ_LOG_BASE: place.dataDir,
      RABBITMQ_LOGS: '-',
      RABBITMQ_CONFIG_FILE: `${place.configDir}/rabbitmq.conf`,
      RABBITMQ_ENABLED_PLUGINS_FILE: `${place.configDir}/enabled_plugins`,
      // These do not exist. Naming them keeps the machine's or the image's own files out.
      RABBITMQ_CONFIG_FILES: `${place.configDir}/conf.d`,
      RABBITMQ_CONF_ENV_FILE: `${place.configDir}/rabbitmq-env.conf`,
      RABBITMQ_ADVANCED_CONFIG_FILE: `${place.configDir}/advanced.config`,
      // Unbound: several nodes share the machine's cores.
      RABBITMQ_SCHEDULER_BIND_TYPE: 'u',
      // Makes the start script become the virtual machine, so that signals reach it.
      RUNNING_UNDER_SYSTEMD: 'true',
      // Nodes find each other through an epmd on one and the same port. On one host, the first that needs it starts it.
      ERL_EPMD_PORT: String(place.addressOf(names[0]!, 'epmd').port),
      // epmd adds loopback to what it is given, which would clash with 0.0.0.0, its default.
      ...(place.bindHost !== '0.0.0.0' && { ERL_EPMD_ADDRESS: place.bindHost }),
      // In the environment, so that it also holds for the helper nodes that RabbitMQ starts.
      ERL_AFLAGS: `-kernel inet_dist_use_interface {${place.bindHost.replaceAll('.', ',')}}`,
      ERL_CRASH_DUMP_BYTES: '0',
      ACKPROOF_INSPECTOR: `${place.configDir}/inspector.erl`,
      ACKPROOF_INSPECTOR_HOST: place.bindHost,
      ACKPROOF_INSPECTOR_PORT: String(place.port('inspector')),
    },
    command: [place.path('rabbitmq-server'), '-eval', '{ok, _} = file:script(os:getenv("ACKPROOF_INSPECTOR"))'],
  };
}
