// Kafka in KRaft mode. Each slot has a listener of its own that advertises that slot's tap, so a client never learns
// another address, and no frame has to be rewritten.
import type { Address, Command, Place, Plan, Service } from '../../runtime/service.ts';
import type { Layout } from '../broker.ts';
import { program } from './program.ts';
import type { KafkaSettings } from './settings.ts';

export const ADMIN_PORT = 'admin';
export const slotPort = (slot: number): string => `slot${slot}`;

/** Of a member in the consumer protocol, where the broker decides it. */
export const CONSUMER_SESSION_SETTING = 'group.consumer.session.timeout.ms';

const CLUSTER_ID = 'YWNrcHJvb2YtY2x1c3Rlcg';

/** The server lives for minutes and is mostly idle, so it is start-up that counts. */
const JVM_FLAGS = [
  '-Xms128m',
  '-Xmx1g',
  '-Xss512k',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
  '-XX:+UnlockDiagnosticVMOptions',
  '-XX:-BytecodeVerificationRemote',
  '-Dlog4j2.disableJmx=true',
];

/** Fewer threads and shorter waits. None changes what is kept or delivered. */
const QUICK = {
  'num.network.threads': 1,
  'num.io.threads': 4,
  'background.threads': 2,
  'log.cleaner.dedupe.buffer.size': 2 * 1024 * 1024,
  'log.index.size.max.bytes': 1024 * 1024,
  'log.initial.task.delay.ms': 1000,
  'log.segment.delete.delay.ms': 1000,
  'offsets.topic.num.partitions': 1,
  'transaction.state.log.num.partitions': 1,
  'transaction.abort.timed.out.transaction.cleanup.interval.ms': 1000,
  'group.initial.rebalance.delay.ms': 0,
  'group.min.session.timeout.ms': 100,
  'group.coordinator.threads': 1,
  'group.coordinator.append.linger.ms': 0,
  'group.consumer.min.heartbeat.interval.ms': 100,
  'group.consumer.heartbeat.interval.ms': 200,
  'group.consumer.min.session.timeout.ms': 1000,
  'group.consumer.assignment.interval.ms': 0,
  'controller.quorum.append.linger.ms': 0,
  // This is also the time limit of each heartbeat, so on a slow machine none gets through if it is much shorter.
  'broker.heartbeat.interval.ms': 500,
  // A broker that was killed is neither replaced as a leader nor let back in until its session has run out.
  'broker.session.timeout.ms': 2000,
};

/**
 * A single node gains nothing by fencing itself when it is slow, so its first session lasts a day. Later starts keep the
 * short one, since they have to wait it out: after a kill, and in Kafka 4.0 after a graceful stop too.
 */
const WITH_LONG_FIRST_SESSION = `[ -e "$1" ] || set -- "$@" --override broker.session.timeout.ms=86400000
shift; exec "$@"`;

const LOGGING = {
  'appender.out.type': 'Console',
  'appender.out.name': 'out',
  'appender.out.layout.type': 'PatternLayout',
  'appender.out.layout.pattern': '%p %m%n',
  'rootLogger.level': 'WARN',
  'rootLogger.appenderRef.out.ref': 'out',
  'logger.started.name': 'kafka.server.KafkaRaftServer',
  'logger.started.level': 'INFO',
};

type Properties = Record<string, string | number>;

/** Java reads the file as Latin-1, and a line break or a backslash would mean something. */
function propertiesFile(properties: Properties): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${String(value).replace(/[^ -~]|\\|^ /g, escape)}\n`)
    .join('');
}

function login({ user, password }: KafkaSettings, slots: string[]): Properties {
  if (!user) return {};
  const jaas = `org.apache.kafka.common.security.plain.PlainLoginModule required user_${user}=${JSON.stringify(password)};`;
  return {
    'sasl.enabled.mechanisms': 'PLAIN',
    ...Object.fromEntries(slots.map((slot) => [`listener.name.${slot}.plain.sasl.jaas.config`, jaas])),
  };
}

const serviceName = (node: number): string => `kafka-${node}`;
export const hostPort = ({ host, port }: Address): string => `${host}:${port}`;

const logDir = (place: Place): string => `${place.dataDir}/logs`;

const identity = (node: number, place: Place): Properties => ({
  'node.id': node,
  'process.roles': 'broker,controller',
  'log.dirs': logDir(place),
  'controller.listener.names': 'CONTROLLER',
});

/** Formatting asks for listeners and voters, and stores none. Without the real ones, its result can be used again. */
const formatProperties = (node: number, place: Place): Properties => ({
  ...identity(node, place),
  listeners: 'PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093',
  'controller.quorum.voters': `${node}@localhost:9093`,
});

function serverProperties(settings: KafkaSettings, layout: Layout, node: number, place: Place): Properties {
  const slots = layout.taps.map((_, slot) => slotPort(slot));
  const advertised: Record<string, string> = {
    controller: hostPort(place.addressOf(serviceName(node), 'controller')),
    peers: hostPort(place.addressOf(serviceName(node), 'peers')),
    [ADMIN_PORT]: `127.0.0.1:${place.port(ADMIN_PORT)}`,
    ...Object.fromEntries(layout.taps.map((taps, slot) => [slotPort(slot), `127.0.0.1:${taps[node]}`])),
  };
  const eachListener = (rest: (name: string) => string): string =>
    Object.keys(advertised)
      .map((name) => `${name.toUpperCase()}:${rest(name)}`)
      .join();
  const voters = Array.from({ length: settings.nodes }, (_, voter) => {
    return `${voter}@${hostPort(place.addressOf(serviceName(voter), 'controller'))}`;
  });
  return {
    ...QUICK,
    // On a starved machine the nodes start far apart. The runtime has a limit of its own.
    'initial.broker.registration.timeout.ms': 600_000,
    'default.replication.factor': settings.nodes,
    'offsets.topic.replication.factor': settings.nodes,
    'transaction.state.log.replication.factor': settings.nodes,
    'transaction.state.log.min.isr': Math.ceil(settings.nodes / 2),
    ...login(settings, slots),
    ...settings.server,
    ...identity(node, place),
    'controller.quorum.voters': voters.join(),
    'inter.broker.listener.name': 'PEERS',
    listeners: eachListener((name) => `//${place.bindHost}:${place.port(name)}`),
    'advertised.listeners': eachListener((name) => `//${advertised[name]}`),
    'listener.security.protocol.map': eachListener((name) =>
      settings.user && slots.includes(name) ? 'SASL_PLAINTEXT' : 'PLAINTEXT',
    ),
  };
}

function plan(settings: KafkaSettings, layout: Layout, node: number, place: Place): Plan {
  const file = (name: string): string => `${place.configDir}/${name}.properties`;
  const logging = `-Dlog4j2.configurationFile=${file('log4j2')}`;
  const java: Command = [place.path('java'), ...JVM_FLAGS, logging, '-cp', `${place.path('libs')}/*`];
  const server: Command = [...java, 'kafka.Kafka', file('server')];
  const isPatient = settings.nodes === 1 && !('broker.session.timeout.ms' in settings.server);
  const hasRunMark = `${logDir(place)}/recovery-point-offset-checkpoint`;
  return {
    files: {
      'server.properties': propertiesFile(serverProperties(settings, layout, node, place)),
      'format.properties': propertiesFile(formatProperties(node, place)),
      'log4j2.properties': propertiesFile(LOGGING),
    },
    format: [...java, 'kafka.tools.StorageTool', 'format', '--cluster-id', CLUSTER_ID, '--config', file('format')],
    command: isPatient ? ['sh', '-c', WITH_LONG_FIRST_SESSION, 'sh', hasRunMark, ...server] : server,
  };
}

export function services(settings: KafkaSettings, layout: Layout): Service[] {
  return Array.from({ length: settings.nodes }, (_, node) => ({
    name: serviceName(node),
    program: program(settings.version),
    ports: ['controller', 'peers', ADMIN_PORT, ...layout.taps.map((_, slot) => slotPort(slot))],
    published: [ADMIN_PORT],
    plan: (place) => plan(settings, layout, node, place),
    formatIsPortable: true,
    ready: /Kafka Server started/,
    losesPower: layout.losesPower,
  }));
}
