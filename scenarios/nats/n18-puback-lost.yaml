extends: ../consumers/_reference.yaml
name: The PubAck is lost, and the producer retries
tags: [N18, nats]
broker: { kind: jetstream }
consumer: { command: node worker.js --handler plain }
producer: { retries: 3 }
faults:
  - { before: confirm, message: 2, do: cut, for: 100ms }
variants:
  - name: no Nats-Msg-Id
    description: The first publish was stored. The server cannot tell that the second is the same.
    producer: { id: none }
    expect: [duplicate]
  - name: Nats-Msg-Id
    description: The server knows the id, and confirms the retry without storing it.
    fixes: no Nats-Msg-Id
    producer: { id: per-message }
    observe:
      - { that: the PubAck says duplicate, where: { type: published, message: 2, duplicate: true } }
