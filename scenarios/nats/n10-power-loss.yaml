extends: ../consumers/_reference.yaml
name: File storage loses power
tags: [N10, nats, power-loss]
broker: { kind: jetstream }
messages: { pace: backlog }
faults:
  - { after: confirm, message: 3, do: restart-broker, how: power-loss }
variants:
  - name: defaults
    description: The PubAck comes after the write and before any sync, which by default is every two minutes.
    myth: A PubAck from a file stream means that the message is on the disk.
    expect: [lost]
  - name: sync_interval always
    description: Each message is synced before its PubAck.
    fixes: defaults
    broker: { server: { jetstream: { sync_interval: always } } }
