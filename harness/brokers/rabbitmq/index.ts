import type { Address } from '../../runtime/service.ts';
import type { Broker } from '../broker.ts';
import { RabbitAdmin } from './admin.ts';
import { rabbitmqServices, serverSettings } from './service.ts';
import type { RabbitSettings } from './settings.ts';

/** A URL names one node. With no path, every client takes the virtual host "/". */
function url({ user, password }: RabbitSettings, [tap]: Address[]): string {
  return `amqp://${encodeURIComponent(user)}:${encodeURIComponent(password)}@${tap!.host}:${tap!.port}`;
}

export const broker: Broker<RabbitSettings> = {
  serverSettings,
  nodeCount: (settings) => settings.nodes,
  services: (settings, layout) => rabbitmqServices(serverSettings(settings), layout.losesPower),
  portFor: () => 'amqp',
  url,

  waysIn(settings, [node]) {
    const { host, port } = node!.address('inspector');
    return [
      `RabbitMQ: ${url(settings, [node!.address('amqp')])}, queue ${settings.source}`,
      `Its queues and their counts: echo '["queues",null]' | nc ${host} ${port}`,
    ];
  },

  async connect(settings, nodes) {
    const admin = new RabbitAdmin(settings, nodes);
    await admin.recovered();
    return admin;
  },
};
