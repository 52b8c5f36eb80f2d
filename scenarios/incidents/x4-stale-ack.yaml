# Reported as jwalton/node-amqp-connection-manager#297.
extends: ../rabbitmq/_rabbitmq.yaml
name: A handler outlives its connection
tags: [X4, incident]
consumer: { cwd: . }
faults:
  - { before: db.statement, message: 3, do: cut, for: 100ms }
  - { before: db.statement, message: 3, do: hold, for: 2s }
variants:
  - name: the ack goes to the new channel
    description: >-
      amqp-connection-manager reconnects, and the message is handled again while the first handler still waits. That one
      then sends its old delivery tag on the new channel, which the broker closes.
    consumer: { command: node x4-connection-manager.js }
    expect: [duplicate]
  - name: an inbox, and acks on the delivering channel
    description: The second handling changes nothing, and a tag of the old channel is never sent.
    fixes: the ack goes to the new channel
    consumer: { command: node x4-connection-manager.js --mended }
    observe:
      - { that: the message came back, where: { kind: deliver, message: 3, redelivered: true } }
      - { that: the broker closed no channel, where: { note: channel-closed }, count: 0 }
