# Reported as tulios/kafkajs#1277.
extends: ../kafka/_kafka.yaml
name: One of three members is slow
tags: [X1, incident]
broker: { partitions: 3 }
consumer: { cwd: ., replicas: 3 }
faults:
  - { before: db.statement, message: 2, do: hold, for: 3s }
variants:
  - name: no heartbeats during the handler
    description: >-
      kafkajs sends heartbeats only between messages. The group throws the slow member out and hands its partition on,
      while its handler is still running.
    consumer: { command: node x1-slow-member.js }
    observe:
      - { that: the slow member has to join again, where: { note: rebalance, members: 3 }, min: 2 }
    expect: [duplicate]
  - name: heartbeats during the handler
    description: The slow member stays in the group, and nobody else is given its message.
    fixes: no heartbeats during the handler
    consumer: { command: node x1-slow-member.js --mended }
