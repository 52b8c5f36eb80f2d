extends: ../_lease.yaml
name: 'Flawed lease: left to a holder that is gone'
description: A message that is leased is skipped. RabbitMQ redelivers at once, while the lease of the dead consumer still runs.
tags: [flawed]
brokers: [rabbitmq]
consumer: { command: node worker.js --handler lease --skip-leased --lease 1min }
sweep: crash
expect: [lost]
