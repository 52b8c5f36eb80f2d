import type { RunningService } from '../../runtime/runtime.ts';
import type { Address } from '../../runtime/service.ts';
import type { Broker, BrokerAdmin, SessionContext } from '../broker.ts';
import { flush } from './connection.ts';
import { CoreSession } from './core-session.ts';
import { JetStreamSession } from './jetstream-session.ts';
import { patiently } from './errors.ts';
import { Nodes, REQUEST_TIMEOUT_MS } from './nodes.ts';
import { natsServices, nodeCount } from './service.ts';
import type { JetStreamSettings, NatsSettings, Settings } from './settings.ts';
import { streamName } from './streams.ts';

export const nats = brokerOf<NatsSettings>(CoreSession);

export const jetstream: Broker<JetStreamSettings> = {
  ...brokerOf(JetStreamSession),
  placeholders: (settings) => ({ stream: streamName(settings) }),
};

type SessionClass<S extends Settings> = new (settings: S, context: SessionContext, nodes: Nodes) => CoreSession<S>;

function brokerOf<S extends Settings>(Session: SessionClass<S>): Broker<S> {
  return {
    serverSettings(settings) {
      const { version, user, password, server } = settings;
      return { version, user, password, server, nodes: nodeCount(settings) };
    },
    nodeCount,
    services: (settings, { losesPower }) => natsServices(settings, losesPower),
    portFor: () => 'client',
    url,
    waysIn,
    connect: (settings, services) => connectAdmin(Session, settings, services),
  };
}

function url({ user, password = '' }: Settings, taps: Address[]): string {
  const login = user === undefined ? '' : `${encodeURIComponent(user)}:${encodeURIComponent(password)}@`;
  return taps.map(({ host, port }) => `nats://${login}${host}:${port}`).join(',');
}

function waysIn(settings: Settings, nodes: RunningService[]): string[] {
  const servers = url(
    settings,
    nodes.map((node) => node.address('client')),
  );
  const monitors = nodes.map((node) => node.address('monitor')).map(({ host, port }) => `http://${host}:${port}`);
  return [
    `NATS: ${servers}, monitored at ${monitors.join(', ')}`,
    ...(settings.kind === 'jetstream' ? [`nats --server ${servers} consumer report ${streamName(settings)}`] : []),
  ];
}

async function connectAdmin<S extends Settings>(
  Session: SessionClass<S>,
  login: S,
  services: RunningService[],
): Promise<BrokerAdmin<S>> {
  const nodes = new Nodes(services, login);
  const admin: BrokerAdmin<S> = {
    async open(settings, context) {
      const session = new Session(settings, context, nodes);
      try {
        await session.open();
      } catch (error) {
        await session.close();
        throw error;
      }
      return session;
    },
    async recovered() {
      // Healthy means that the node knows the leaders, and has caught up with them on each stream and consumer.
      const ready = (node: RunningService): Promise<unknown> =>
        patiently(async () => {
          await nodes.monitor(node, 'healthz');
          await flush(await nodes.connection(node), REQUEST_TIMEOUT_MS);
        });
      await Promise.all(services.map(ready));
    },
    isEmpty: () => nodes.insist(async (jsm) => (await jsm.getAccountInfo()).streams === 0),
    close: () => nodes.close(),
  };
  await admin.recovered();
  return admin;
}
