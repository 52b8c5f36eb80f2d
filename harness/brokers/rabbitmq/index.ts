import type { Broker } from '../broker.ts';
import { RabbitAdmin } from './admin.ts';
import { rabbitmqServices, serverSettings } from './service.ts';
import type { RabbitSettings } from './settings.ts';

export const broker: Broker<RabbitSettings> = {
  serverSettings,
  nodeCount: (settings) => settings.nodes,
  services: (settings, layout) => rabbitmqServices(serverSettings(settings), layout.losesPower),
  portFor: () => 'amqp',

  // A URL names one node. With no path, every client takes the virtual host "/".
  url({ user, password }, [tap]) {
    return `amqp://${encodeURIComponent(user)}:${encodeURIComponent(password)}@${tap!.host}:${tap!.port}`;
  },

  async connect(settings, nodes) {
    const admin = new RabbitAdmin(settings, nodes);
    await admin.recovered();
    return admin;
  },
};
