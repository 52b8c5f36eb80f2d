extends: ../_lease.yaml
name: 'Safe: a lease'
description: A message that is leased is handed back until it is done or the lease has run out.
tags: [safe, any-broker]
brokers: [jetstream]
consumer: { command: node worker.js --handler lease --retry-after 250 }
sweep: all
