extends: ../consumers/_reference.yaml
name: A consumer that the server keeps no account of is killed
tags: [N25, nats]
broker: { kind: jetstream }
consumer: { command: node worker.js --handler plain }
faults:
  - { before: db.statement, message: 3, do: kill }
variants:
  - name: ephemeral
    description: Each start makes a new consumer, which begins at the first message.
    consumer: { command: node worker.js --handler plain --ephemeral }
    observe: [{ that: the new process gets everything, where: { kind: deliver, by: consumer-1.2 }, count: 3 }]
    expect: [duplicate]
  - name: durable
    description: The new process binds to the same durable, and gets only what was not acknowledged.
    fixes: ephemeral
  - name: no acks
    description: Under AckNone a message counts as done when it is sent.
    consumer: { command: node worker.js --handler plain --auto-ack }
    expect: [lost]
  - name: explicit acks
    description: A message that was never acknowledged comes again.
    fixes: no acks
