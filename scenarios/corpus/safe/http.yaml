extends: ../_http.yaml
name: 'Safe: an HTTP call with a key'
description: The call comes before the commit, with the message's id as its Idempotency-Key.
tags: [safe, any-broker]
brokers: [jetstream]
consumer: { command: node worker.js --handler charge --key business }
sweep: all
