extends: _kafka.yaml
name: A commit every five records
tags: [K5]
messages: { count: 10 }
faults:
  - { before: ack, message: 10, do: kill }
observe:
  - that: the five records since the last commit come back
    where: { kind: deliver, by: consumer-1.2 }
    count: 5
variants:
  - name: plain handler
    description: Everything since the last commit is handled again, so one crash can repeat a whole batch of effects.
    consumer: { command: node worker.js --handler plain --commit-every 5 }
    expect: [duplicate]
  - name: inbox handler
    description: The same five records come back, and change nothing.
    fixes: plain handler
    consumer: { command: node worker.js --handler inbox --commit-every 5 }
