extends: _rabbitmq.yaml
name: Two queues on one exchange
description: Each bound queue gets its own copy of every message. An ack in one does nothing to the other.
tags: [R8]
broker:
  exchanges: [{ name: payments }]
  queues: [{ name: audit }]
  bindings: [{ exchange: payments }, { exchange: payments, queue: audit }]
  publish: { exchange: payments }
faults: []
observe:
  - { that: the second queue still has them all, where: { type: state, queue: audit }, distinct: message, count: 3 }
