extends: _rabbitmq.yaml
name: Durable, persistent and confirmed
tags: [R16]
messages: { pace: backlog }
variants:
  - name: classic queue, SIGKILL
    description: The messages were written before their confirms, and the page cache outlives the process.
    faults:
      - { after: confirm, message: 3, do: restart-broker, how: kill }
  - name: classic queue, power loss
    myth: A confirmed, persistent message in a durable queue is on the disk.
    description: A classic queue confirms without an fsync, so what the kernel had not written yet is gone.
    tags: [power-loss]
    faults: &power-loss
      - { after: confirm, message: 3, do: restart-broker, how: power-loss }
    expect: [lost]
  - name: quorum queue, power loss
    description: A quorum queue confirms only after an fsync.
    tags: [power-loss]
    fixes: classic queue, power loss
    broker: { queue: { type: quorum } }
    faults: *power-loss
