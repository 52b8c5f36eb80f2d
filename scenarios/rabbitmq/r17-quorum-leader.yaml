extends: _rabbitmq.yaml
name: A quorum queue's leader is killed
description: A majority has every confirmed message, so the two other nodes elect a leader and go on.
tags: [R17, cluster]
broker: { nodes: 3, queue: { type: quorum } }
messages: { count: 20, every: 20ms }
producer: { retries: 5 }
faults:
  - { before: ack, message: 5, do: restart-broker, node: leader, how: kill, for: 1s }
observe:
  - { that: every message is confirmed, where: { outcome: confirmed }, distinct: message, count: 20 }
