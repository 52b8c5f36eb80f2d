extends: _idempotency.yaml
name: The producer retries
tags: [I5]
messages: { pace: one-by-one }
producer: { retries: 5 }
faults:
  - { before: confirm, message: 2, do: fail }
variants:
  - name: dedupe on the id of the publish
    description: The confirm is lost, and the second copy has another message id, offset or entry id.
    consumer: { command: node worker.js --handler inbox-by-publish-id }
    expect: [duplicate]
  - name: dedupe on the business key
    description: Both copies carry the same id in their body.
    fixes: dedupe on the id of the publish
    observe:
      - { that: both copies are delivered, where: { kind: deliver, message: 2 }, min: 2 }
