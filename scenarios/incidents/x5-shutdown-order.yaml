# Reported as nestjs/nest#5154.
extends: ../rabbitmq/_rabbitmq.yaml
name: The database closes first at shutdown
tags: [X5, incident]
consumer: { cwd: . }
messages: { count: 8, pace: backlog }
faults:
  - { before: db.commit, message: 2, do: terminate }
variants:
  - name: auto-ack
    description: The service exits cleanly, but each message that it had received fails on the closed pool, and is gone.
    consumer: { command: node x5-shutdown-order.js }
    expect: [lost]
  - name: manual acks
    description: The same messages fail, but they were never acknowledged, so the next process gets them.
    fixes: auto-ack
    consumer: { command: node x5-shutdown-order.js --manual-ack }
    observe:
      - { that: the rest came back, where: { kind: deliver, redelivered: true }, min: 6 }
