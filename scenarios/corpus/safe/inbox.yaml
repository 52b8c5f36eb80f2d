extends: ../_corpus.yaml
name: 'Safe: a service as they come'
description: An inbox behind a pool, with prepared statements, migrations at each start, health checks and handlers side by side.
tags: [safe]
brokers: [rabbitmq, jetstream, { kind: kafka, partitions: 3 }]
messages: { keys: 3 }
consumer:
  command: node worker.js --handler prepared-inbox --migrate --health-check --concurrency 3
effects:
  - name: points
    postgres: { query: select payment_id as id from grants }
sweep: all
