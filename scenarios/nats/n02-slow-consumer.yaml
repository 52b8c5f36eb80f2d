extends: ../consumers/_reference.yaml
name: The subscriber's socket stalls
tags: [N2, nats]
broker: { kind: nats, server: { max_pending: 4000000 } }
messages:
  # Enough to fill the sockets' own buffers first, of which containers add more.
  count: 56
  size: 900000
faults:
  - { before: deliver, message: 1, do: hold, for: 6s }
variants:
  - name: core NATS
    description: Past max_pending the server drops the subscriber, with all that it had not sent yet.
    observe:
      - { that: the server dropped a slow consumer, where: { type: state, closed: Slow Consumer (Pending Bytes) } }
    expect: [lost]
  - name: JetStream pull
    description: The server sends only what was asked for, and the rest waits in the stream.
    fixes: core NATS
    broker: { kind: jetstream }
