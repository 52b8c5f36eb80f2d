extends: ../consumers/_reference.yaml
name: Killed before the effect
brokers: [rabbitmq, jetstream, kafka]
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: kill }
variants:
  - name: ack-first handler
    description: The ack has gone out and the effect has not happened, so the broker never sends the message again.
    consumer: { command: node worker.js --handler plain --ack before }
    expect: [lost]
  - name: inbox handler
    description: The ack comes last, so the broker sends the message again.
    fixes: ack-first handler
