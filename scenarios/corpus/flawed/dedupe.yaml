extends: ../_corpus.yaml
name: Flawed dedupe
tags: [flawed]
sweep: crash
variants:
  - name: none
    description: A redelivery is handled again.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: in memory
    description: The ids that were handled go with the process.
    consumer: { command: node worker.js --handler in-memory }
    expect: [duplicate]
  - name: by the redelivered flag
    description: A message that comes again is skipped, although its first attempt may not have finished.
    # Kafka does not tell a redelivery. On JetStream the finding is confirmed by waiting out AckWait.
    brokers: [rabbitmq, { kind: jetstream, consumer: { ack_wait: 3s } }]
    consumer: { command: node worker.js --handler skip-redelivered }
    expect: [lost]
  - name: marked before the effect
    description: The inbox row is committed first, so a crash after it has the redelivery skipped.
    consumer: { command: node worker.js --handler mark-first }
    expect: [lost]
  - name: marked after the effect
    description: The effect is committed first, so a crash after it has the redelivery handled again.
    consumer: { command: node worker.js --handler mark-last }
    expect: [duplicate]
  - name: check, then insert
    description: It survives any crash and any error. But two replicas with the same message both find nothing.
    consumer: { command: node worker.js --handler check-then-insert }
    sweep: stall
    expect: [duplicate]
  - name: by the id of the publish
    description: It survives any redelivery. But a producer's retry has another id.
    consumer: { command: node worker.js --handler inbox-by-publish-id }
    sweep: twin
    expect: [duplicate]
  - name: by batch
    description: It is safe with one message at a time. But a batch that was partly acknowledged comes back as another.
    consumer: { command: node worker.js --handler inbox-by-batch --concurrency 3 --no-await }
    expect: [duplicate]
