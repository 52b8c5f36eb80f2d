extends: ../_corpus.yaml
name: 'Safe: store and forward'
description: The message is stored and acknowledged, and a loop in the background does the work later.
tags: [safe, any-broker]
brokers: [rabbitmq]
consumer: { command: node worker.js --handler store --forward }
effects:
  - name: points
    postgres:
      setup: |
        create table grants (payment_id text, points int);
        create table inbox (id text primary key);
        create table jobs (id text primary key)
      query: select payment_id as id from grants
patience: 10s
sweep: all
