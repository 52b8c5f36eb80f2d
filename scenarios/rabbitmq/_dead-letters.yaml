# A source whose dead letters go to the queue "dead".
extends: _rabbitmq.yaml
broker:
  queue:
    arguments: { x-dead-letter-exchange: failed }
  exchanges: [{ name: failed, type: fanout }]
  queues: [{ name: dead }]
  bindings: [{ exchange: failed, queue: dead }]
