extends: ../consumers/_reference.yaml
name: The leader of three replicas is killed
description: The other two elect a leader and go on with all that was confirmed. Every client has to log in.
tags: [N23, nats, cluster]
broker: { kind: jetstream, nodes: 3, user: billing, password: open-sesame, consumer: { ack_wait: 2s } }
messages: { count: 8, every: 100ms }
producer: { id: per-message, retries: 100, retryAfter: 300ms, timeout: 2s }
faults:
  - { before: ack, message: 3, do: restart-broker, node: leader, how: kill, for: 8s }
observe:
  - { that: all are confirmed in the end, where: { outcome: confirmed }, distinct: message, count: 8 }
