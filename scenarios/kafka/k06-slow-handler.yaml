extends: _kafka.yaml
name: A handler outlasts the session
tags: [K6]
consumer: { replicas: 2 }
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: hold, for: 3s }
variants:
  - name: plain handler
    description: kafkajs sends no heartbeat while a handler runs. The group gives the partition to another member, and both handle the record. Other clients meet this at max.poll.interval.ms.
    consumer: { command: node worker.js --handler plain --session-timeout 2000 }
    observe: &taken-over
      - that: the other member is given the record too
        where: { kind: deliver, message: 2 }
        distinct: by
        count: 2
    expect: [duplicate]
  - name: heartbeats
    description: The consumer sends heartbeats while its handler runs, and keeps its partition.
    fixes: plain handler
    consumer: { command: node worker.js --handler plain --session-timeout 2000 --heartbeat }
  - name: inbox handler
    description: Both members still get the record, and only one of them has an effect.
    fixes: plain handler
    consumer: { command: node worker.js --handler inbox --session-timeout 2000 }
    observe: *taken-over
