extends: ../consumers/_reference.yaml
name: The publisher's connection is cut
tags: [N8, nats]
broker: { kind: jetstream }
faults:
  - { before: publish, message: 2, do: cut, for: 200ms }
variants:
  - name: core publish
    description: The stream stores a core publish too, but sends no PubAck. Nobody learns of one that never arrived.
    broker: { publish: core }
    messages: { pace: one-by-one }
    producer: { confirm: false }
    observe:
      - { that: the first is stored, where: { kind: deliver, message: 1, streamSeq: 1 } }
      - { that: the publisher notices nothing, where: { outcome: confirmed }, count: 3 }
    expect: [lost]
  - name: JetStream publish
    description: No PubAck comes, so the publisher tries again.
    fixes: core publish
    producer: { retries: 3 }
