import type { Address } from '../../runtime/service.ts';
import type { Broker } from '../broker.ts';
import { KafkaAdmin } from './admin/admin.ts';
import { ADMIN_PORT, hostPort, services, slotPort } from './service.ts';
import type { KafkaSettings } from './settings.ts';

const hostPorts = (addresses: Address[]): string => addresses.map(hostPort).join();

export const broker: Broker<KafkaSettings> = {
  serverSettings: ({ nodes, server, user, password, version }) => ({ nodes, server, user, password, version }),
  nodeCount: ({ nodes }) => nodes,
  services,
  portFor: slotPort,
  url: (_settings, taps) => hostPorts(taps),
  placeholders: ({ user = '', password = '' }) => ({ user, password }),
  waysIn({ source, group }, nodes) {
    const servers = hostPorts(nodes.map((node) => node.address(ADMIN_PORT)));
    return [
      `Kafka's records: kafka-console-consumer.sh --bootstrap-server ${servers} --topic ${source} --from-beginning`,
      `Kafka's offsets: kafka-consumer-groups.sh --bootstrap-server ${servers} --group ${group} --describe`,
    ];
  },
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
