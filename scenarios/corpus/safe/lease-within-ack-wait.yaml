extends: ../_lease.yaml
name: 'Safe: a lease that ends before the redelivery'
description: A message that is leased is skipped, which after a crash is safe only because AckWait outlasts the lease. Fast-forwarding must not make that look like a loss.
tags: [safe]
brokers: [{ kind: jetstream, consumer: { ack_wait: 3s } }]
consumer: { command: node worker.js --handler lease --skip-leased }
sweep: crash
