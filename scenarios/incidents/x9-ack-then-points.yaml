extends: ../rabbitmq/_rabbitmq.yaml
name: The OOM killer strikes once in a thousand payments
tags: [X9, incident]
messages: { count: 1000 }
faults:
  - { before: db.statement, match: insert into grants, message: 637, do: kill }
variants:
  - name: ack, then points
    description: One customer never gets the points. The queue is empty, and there is no error in any log.
    consumer: { command: node worker.js --handler plain --ack before }
    observe:
      - { that: all the others got theirs, where: { type: effect }, count: 999 }
    expect: [lost]
  - name: points, then ack
    description: The payment comes back, and the inbox keeps it from counting twice.
    fixes: ack, then points
