extends: ../consumers/_reference.yaml
broker: { kind: kafka }
tags: [kafka]
