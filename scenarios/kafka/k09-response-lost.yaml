extends: _kafka.yaml
name: The produce response is lost
tags: [K9]
consumer: { command: node worker.js --handler plain }
producer: { retries: 5 }
faults:
  - { before: confirm, message: 2, do: cut, for: 200ms }
variants:
  - name: plain retry
    description: The broker has appended the record and the producer cannot know it, so the retry appends a second one.
    observe:
      - that: the message is at two offsets
        where: { kind: deliver, message: 2 }
        distinct: offset
        count: 2
    expect: [duplicate]
  - name: idempotent producer
    description: The retry has the same producer id and sequence number, so the broker answers it without appending.
    fixes: plain retry
    broker: { idempotent: true }
    observe:
      - that: the message is sent more than once
        where: { kind: publish, message: 2 }
        min: 2
