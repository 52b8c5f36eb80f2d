extends: ../consumers/_reference.yaml
tags: [rabbitmq]
broker: { kind: rabbitmq }
