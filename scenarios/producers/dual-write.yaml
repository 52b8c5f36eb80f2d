extends: ../consumers/_reference.yaml
name: The producer is killed between its database and the broker
tags: [producer, rabbitmq]
broker: { kind: rabbitmq }
producer: { cwd: . }
effects:
  - name: points
    postgres:
      setup: |
        create table grants (payment_id text, points int);
        create table inbox (id text primary key);
        create table orders (id text primary key);
        create table outbox (id text primary key, body text)
      query: select payment_id as id from grants
faults:
  - { before: publish, message: 2, do: kill }
variants:
  - name: a dual write
    description: The order is stored and its message is not sent. The repeated request finds the order, and is answered as done.
    producer: { command: node orders.js dual-write }
    expect: [lost]
  - name: a transactional outbox
    description: The message is stored with the order, so it is still there to be sent after the restart.
    producer: { command: node orders.js outbox }
    fixes: a dual write
