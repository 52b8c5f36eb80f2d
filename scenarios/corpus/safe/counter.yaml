extends: ../_counter.yaml
name: 'Safe: a counter behind an inbox'
description: The inbox row and the update are one transaction.
tags: [safe, any-broker]
brokers: [rabbitmq]
consumer: { command: node worker.js --handler inbox-counter }
sweep: all
