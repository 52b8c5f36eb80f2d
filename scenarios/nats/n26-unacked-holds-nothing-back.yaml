extends: ../consumers/_reference.yaml
name: One message takes long
tags: [N26, nats]
broker: { kind: jetstream }
consumer: { replicas: 2 }
messages: { keys: 1 }
order: true
faults:
  - { before: db.statement, message: 1, do: hold, for: 2s }
variants:
  - name: defaults
    description: While the first is unacknowledged, the server hands the next ones to whoever pulls.
    myth: A stream is ordered, so its messages are processed in order.
    expect: [reordered]
  - name: max_ack_pending 1
    description: The server sends nothing more until the first is acknowledged, however many workers there are.
    fixes: defaults
    broker: { consumer: { max_ack_pending: 1 } }
