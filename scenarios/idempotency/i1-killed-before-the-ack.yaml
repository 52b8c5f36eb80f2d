extends: _idempotency.yaml
name: Effect, then ack
tags: [I1]
faults:
  - { before: ack, message: 2, do: kill }
variants:
  - name: no dedupe
    description: The effect is committed and the ack is never sent, so the message comes back and is handled again.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: inbox
    description: The inbox row was committed with the effect, so the redelivery changes nothing.
    fixes: no dedupe
