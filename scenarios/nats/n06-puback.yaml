extends: ../consumers/_reference.yaml
name: A JetStream publish that a stream matches
description: The publisher gets a PubAck. A stream is one more subscriber, so a core subscriber gets the message too.
tags: [N6, nats]
broker: { kind: jetstream }
consumer:
  replicas: 2
  command: |
    [ ${consumer.index} = 2 ] && export BROKER_KIND=nats
    exec node worker.js --handler inbox
faults: []
observe:
  - { that: each PubAck has its own sequence, where: { outcome: confirmed }, distinct: seq, count: 3 }
  - { that: the durable gets all, where: { kind: deliver, consumer: '${broker.group}' }, count: 3 }
  - { that: the core subscriber gets all, where: { kind: deliver, by: consumer-2.1, autoAck: true }, count: 3 }
