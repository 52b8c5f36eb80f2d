extends: ../consumers/_reference.yaml
name: The durable starts again
tags: [N22, nats]
broker: { kind: jetstream }
observe:
  - { that: all come again as first deliveries, where: { kind: deliver, redelivered: false }, count: 6 }
variants:
  - name: reset, plain handler
    description: A consumer reset brings back messages that were acknowledged long ago.
    consumer: &plain { command: node worker.js --handler plain }
    faults: &reset [{ after: ack, message: 3, do: replay, how: reset }]
    expect: [duplicate]
  - name: reset, inbox handler
    description: The inbox knows them all.
    fixes: reset, plain handler
    faults: *reset
  - name: made again, plain handler
    description: A durable that is deleted and made again under the same name remembers nothing.
    consumer: *plain
    faults: &recreate [{ after: ack, message: 3, do: replay, how: recreate }]
    expect: [duplicate]
  - name: made again, inbox handler
    description: The inbox does not depend on the durable's memory.
    fixes: made again, plain handler
    faults: *recreate
