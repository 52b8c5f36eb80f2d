extends: ../consumers/_reference.yaml
name: The append-only file
tags: [D5, redis]
broker: { kind: redis-stream, server: { appendfsync: everysec } }
messages: { count: 9, pace: backlog, every: 30ms }
producer: { retries: 5 }
variants:
  - name: everysec, SIGKILL
    description: >-
      What Redis has written is the kernel's, and outlives the process. It puts a write off only while the disk is
      still busy with the last sync, so the kill comes a moment after the confirm.
    faults:
      - { before: confirm, message: 9, do: hold, for: 400ms }
      - { after: confirm, message: 9, do: restart-broker, how: kill }
  - name: everysec, power loss
    description: What was confirmed since the last sync is gone.
    myth: With the append-only file on, a write that Redis has confirmed is safe.
    tags: [power-loss]
    # Three times, since one may fall just after a sync.
    faults: &power
      - { after: confirm, message: 3, do: restart-broker, how: power-loss }
      - { after: confirm, message: 6, do: restart-broker, how: power-loss }
      - { after: confirm, message: 9, do: restart-broker, how: power-loss }
    expect: [lost]
  - name: always, power loss
    description: Redis syncs before it answers.
    fixes: everysec, power loss
    tags: [power-loss]
    broker: { server: { appendfsync: always } }
    faults: *power
