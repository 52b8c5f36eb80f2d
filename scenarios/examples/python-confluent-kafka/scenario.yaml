name: Python, confluent-kafka
tags: [example]
broker:
  kind: kafka
messages:
  body: { payment_id: '${message.id}', points: 10 }
consumer:
  build: sh build.sh
  env:
    KAFKA_BROKERS: ${broker.url}
    KAFKA_TOPIC: ${broker.source}
    KAFKA_GROUP: ${broker.group}
    DATABASE_URL: ${postgres.url}
effects:
  - name: points
    postgres:
      setup: { file: ../schema.sql }
      query: select payment_id as id from grants
sweep: [crash] # to be quick; the verdicts are the same with "all"
variants:
  - name: the defaults
    description: A timer commits the offset of a message that is still being handled, so a crash during slow work loses it.
    consumer: { command: .venv/bin/python worker.py }
    expect: [lost]
  - name: offset stored after the work
    description: The timer can commit only what is done, and the inbox recognises what comes again.
    fixes: the defaults
    consumer: { command: .venv/bin/python worker.py --store-after-work }
