extends: ../consumers/_reference.yaml
brokers: [rabbitmq, jetstream, kafka, redis-stream]
tags: [idempotency]
