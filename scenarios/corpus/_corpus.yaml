# The corpus: flawed consumers that a sweep must catch, and safe ones that it must let pass.
extends: ../consumers/_reference.yaml
brokers: [rabbitmq, jetstream, kafka]
tags: [corpus]
