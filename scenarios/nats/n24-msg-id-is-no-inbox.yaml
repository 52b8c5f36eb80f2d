extends: ../consumers/_reference.yaml
name: Nats-Msg-Id is set, and the consumer is killed before its ack
tags: [N24, nats]
broker: { kind: jetstream }
producer: { id: per-message }
faults:
  - { before: ack, message: 2, do: kill }
observe:
  - { that: it is stored once, where: { kind: deliver, message: 2 }, distinct: streamSeq, count: 1 }
  - { that: it is delivered again, where: { kind: deliver, message: 2, redelivered: true } }
variants:
  - name: plain handler
    description: Nats-Msg-Id keeps a second publish out of the stream. It does nothing about a second delivery.
    myth: With Nats-Msg-Id, JetStream has each message processed exactly once.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: inbox handler
    description: Only the consumer can make a redelivery harmless.
    fixes: plain handler
