extends: _rabbitmq.yaml
name: The queue is deleted and declared again
description: What waited in it is gone, and is not dead-lettered. The broker cancels the consumer, which has to subscribe anew.
consumer: { command: node worker.js --handler inbox --prefetch 1 }
messages: { pace: backlog }
faults:
  - { before: ack, message: 1, do: delete-source }
observe:
  - { that: the broker cancelled the consumer, where: { note: cancelled } }
expect: [lost]
