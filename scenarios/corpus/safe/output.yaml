extends: ../_output.yaml
name: 'Safe: an output at least once'
description: The grant happens once. The event is published on every delivery, for the next consumer to deduplicate.
tags: [safe, any-broker]
brokers: [kafka]
consumer: { command: node worker.js --handler publish-always }
effects:
  - name: points
    postgres: { query: select payment_id as id from grants }
  - name: event
    times: at-least-once
    output: { to: '${broker.source}-out' }
sweep: all
