# No number of faults should break this. The nightly job runs `ackproof explore` on it with a new seed.
extends: ../consumers/_reference.yaml
name: The inbox handler under several faults
description: A crash and then an error, in one message. Neither leaves anything behind that the next delivery trips over.
tags: [safe]
brokers:
  - rabbitmq
  - { kind: jetstream, consumer: { ack_wait: 3s } }
  - { kind: kafka, partitions: 2 }
faults:
  - { before: db.commit, message: 1, do: kill }
  - { before: db.commit, message: 1, nth: 2, do: fail }
