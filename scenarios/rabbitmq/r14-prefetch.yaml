extends: _rabbitmq.yaml
name: A second consumer joins, and the first is killed
tags: [R14]
messages: { count: 20, pace: backlog }
faults:
  - { before: db.commit, message: 1, do: add-consumer, hold: true }
  - { before: db.commit, message: 1, do: kill }
variants:
  - name: no prefetch limit
    description: The first consumer holds the whole backlog, so the newcomer idles. The crash then brings all of it back at once.
    consumer: { command: node worker.js --handler inbox --prefetch 0 }
    observe:
      - { that: the newcomer got nothing new, where: { kind: deliver, by: consumer-2.1, redelivered: false }, count: 0 }
      - { that: all came back, where: { kind: deliver, redelivered: true }, count: 20 }
  - name: a small prefetch
    description: The newcomer has work at once, and the crash touches only two messages.
    fixes: no prefetch limit
    consumer: { command: node worker.js --handler inbox --prefetch 2 }
    observe:
      - { that: the newcomer got new messages, where: { kind: deliver, by: consumer-2.1, redelivered: false }, min: 2 }
      - { that: two came back, where: { kind: deliver, redelivered: true }, count: 2 }
