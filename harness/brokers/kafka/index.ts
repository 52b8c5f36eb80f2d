import type { Broker } from '../broker.ts';
import { KafkaAdmin } from './admin/admin.ts';
import { services, slotPort } from './service.ts';
import type { KafkaSettings } from './settings.ts';

export const broker: Broker<KafkaSettings> = {
  serverSettings: ({ nodes, server, user, password, version }) => ({ nodes, server, user, password, version }),
  nodeCount: ({ nodes }) => nodes,
  services,
  portFor: slotPort,
  url: (_settings, taps) => taps.map(({ host, port }) => `${host}:${port}`).join(),
  async connect(_settings, nodes) {
    const admin = new KafkaAdmin(nodes);
    try {
      await admin.recovered();
    } catch (error) {
      await admin.close();
      throw error;
    }
    return admin;
  },
};
