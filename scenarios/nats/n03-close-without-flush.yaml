extends: ../consumers/_reference.yaml
name: A publisher ends while its link is slow
tags: [N3, nats]
broker: { kind: nats }
messages:
  # More than the sockets' own buffers take.
  count: 24
  size: 900000
faults:
  - { time: 0s, do: bandwidth, link: producer, direction: up, rate: 500, for: 4s }
variants:
  - name: no flush
    description: A publish only fills the client's buffer. A short wait empties it on a fast link, and not on a slow one.
    producer: { command: node ../nats/publisher.js wait }
    expect: [lost]
  - name: drain
    description: drain() waits until the server has it all, however long that takes.
    fixes: no flush
    producer: { command: node ../nats/publisher.js drain }
