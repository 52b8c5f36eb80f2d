extends: ../_corpus.yaml
name: Flawed error handling
tags: [flawed]
sweep: error
variants:
  - name: acknowledged all the same
    description: The error is logged, and the message is acknowledged.
    consumer: { command: node worker.js --handler inbox --on-error ack }
    expect: [lost]
  - name: rejected with nowhere to go
    description: A passing error has the message rejected for good, and there are no dead letters.
    brokers: [rabbitmq, jetstream]
    consumer: { command: node worker.js --handler inbox --on-error reject }
    expect: [lost]
  - name: left unanswered
    description: After an error the message is neither acknowledged nor handed back, and RabbitMQ waits for it.
    brokers: [rabbitmq]
    consumer: { command: node worker.js --handler check-then-insert --on-error nothing }
    expect: [stuck]
  - name: passed over
    description: After an error the offset is not committed, but the next record's commit covers it.
    brokers: [kafka]
    consumer: { command: node worker.js --handler check-then-insert --on-error nothing }
    expect: [lost]
  - name: the write is tried again
    description: A write whose reply was lost is taken for one that failed.
    consumer: { command: node worker.js --handler retry-write }
    expect: [duplicate]
