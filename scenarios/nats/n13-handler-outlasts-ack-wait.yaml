extends: ../consumers/_reference.yaml
name: The handler outlasts AckWait
tags: [N13, nats]
broker: { kind: jetstream, consumer: { ack_wait: 2s } }
consumer: { replicas: 2 }
messages: { count: 1 }
faults:
  - { before: db.statement, message: 1, do: hold, for: 3500ms }
variants:
  - name: silent
    description: The server takes the first worker for dead, and gives the message to the second. Both finish it.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: InProgress
    description: Each InProgress starts AckWait again.
    fixes: silent
    consumer: { command: node worker.js --handler plain --in-progress 200 }
    observe:
      - { that: the worker reports progress, where: { note: in-progress, message: 1 } }
