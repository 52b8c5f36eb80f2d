extends: _kafka.yaml
name: A database write inside a Kafka transaction
tags: [K11]
consumer:
  env: { BROKER_OUTPUT: '${broker.source}.out' }
effects:
  - name: points
    postgres:
      setup: create table grants (payment_id text, points int); create table inbox (id text primary key)
      query: select payment_id as id from grants
  - { name: output, output: { to: '${broker.source}.out' } }
faults:
  - { before: ack, message: 2, do: kill }
observe:
  - that: the output is there once
    where: { type: effect, effect: output, message: 2, count: 1 }
    count: 1
variants:
  - name: plain handler
    description: Kafka's transaction covers its own records and offsets. It is aborted, and the row that was written meanwhile stays.
    consumer: { command: node worker.js --handler publish-and-grant --transactional }
    expect: [duplicate]
  - name: inbox handler
    description: The inbox makes the row happen once, as the transaction does the output.
    fixes: plain handler
    consumer: { command: node worker.js --handler publish-always --transactional }
