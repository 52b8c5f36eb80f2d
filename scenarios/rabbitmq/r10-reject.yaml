extends: _dead-letters.yaml
name: A message is rejected without requeue
tags: [R10]
consumer: { command: node worker.js --handler inbox --attempts 1 }
messages:
  except: { 2: { body: 'not JSON ${message.id}', poison: true } }
faults: []
variants:
  - name: no dead-letter exchange
    description: The broker discards it, and keeps no trace.
    broker: { queue: null }
    expect: [lost]
  - name: one set by argument
    description: The queue was declared with x-dead-letter-exchange, so the message is kept.
    fixes: no dead-letter exchange
    observe: &kept
      - { that: it is in the dead-letter queue, where: { type: dead-letter, message: 2, queue: dead }, count: 1 }
  - name: one set by policy
    description: A policy does the same, and can be added to a queue that already exists.
    fixes: no dead-letter exchange
    broker:
      queue: null
      policies: [{ definition: { dead-letter-exchange: failed } }]
    observe: *kept
