extends: ../consumers/_reference.yaml
name: The retry comes after the duplicate window
tags: [N19, nats]
broker: { kind: jetstream, stream: { duplicate_window: 300ms } }
producer: { id: per-message, retries: 3, retryAfter: 1500ms }
faults:
  - { before: confirm, message: 2, do: cut, for: 100ms }
observe:
  - { that: it is stored twice, where: { kind: deliver, message: 2 }, distinct: streamSeq, count: 2 }
variants:
  - name: plain handler
    description: The server has forgotten the Nats-Msg-Id, and stores the message again.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: inbox handler
    description: The inbox remembers for longer than the server.
    fixes: plain handler
