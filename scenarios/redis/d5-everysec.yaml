extends: ../consumers/_reference.yaml
name: The append-only file
tags: [D5, redis]
broker: { kind: redis-stream, server: { appendfsync: everysec } }
# A steady flow, so that there are fresh writes at the instant at which the power goes.
messages: { count: 250, pace: backlog, every: 15ms }
producer: { retries: 5 }
variants:
  - name: everysec, SIGKILL
    description: >-
      What Redis has written is the kernel's, and outlives the process. It puts a write off only while the disk is
      still busy with the last sync, so the kill comes a moment after the confirm.
    messages: { count: 9 }
    faults:
      - { before: confirm, message: 9, do: hold, for: 400ms }
      - { after: confirm, message: 9, do: restart-broker, how: kill }
  - name: everysec, power loss
    description: What was confirmed since the last sync is gone.
    myth: With the append-only file on, a write that Redis has confirmed is safe.
    tags: [power-loss]
    # Twice, since one may fall just after a sync.
    faults: &power
      - { after: confirm, message: 5, do: restart-broker, how: power-loss }
      - { after: confirm, message: 250, do: restart-broker, how: power-loss }
    expect: [lost]
  - name: always, power loss
    description: Redis syncs before it answers.
    fixes: everysec, power loss
    tags: [power-loss]
    broker: { server: { appendfsync: always } }
    faults: *power
