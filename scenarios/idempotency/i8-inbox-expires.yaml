extends: _idempotency.yaml
name: A replay after the duplicate window
tags: [I8]
brokers: [rabbitmq, { kind: jetstream, stream: { duplicate_window: 1s } }, kafka, redis-stream]
producer: { id: per-message }
faults:
  - { after: ack, message: 3, do: hold, for: 1500ms }
  - { after: ack, message: 3, do: republish }
variants:
  - name: inbox rows kept for the window
    description: The rows are kept for one second, as long as the producer's retries take. The replay comes later, and looks new.
    myth: Inbox rows need only be kept as long as the publish-side duplicate window.
    consumer: { command: node worker.js --handler expiring-inbox --keep 1s }
    expect: [duplicate]
  - name: inbox rows kept as long as the message
    description: The row is there for as long as the message can come again.
    consumer: { command: node worker.js --handler expiring-inbox --keep 7days }
    fixes: inbox rows kept for the window
    observe:
      - { that: the replay is delivered, where: { kind: deliver, message: 3 }, min: 2 }
