extends: _kafka.yaml
name: Auto-commit, with a handler that is awaited
tags: [K1]
myth: Auto-commit means at most once. Or at least once, depending on who is asked.
messages:
  body: { id: '${message.id}', payment_id: '${message.id}', points: 10 }
  pace: backlog
consumer:
  env:
    KAFKA_BROKERS: ${broker.url}
    KAFKA_TOPIC: ${broker.source}
    KAFKA_GROUP: ${broker.group}
faults:
  # Longer than the 5 s at which Java and librdkafka commit.
  - { before: db.statement, match: insert into grants, message: 2, do: hold, for: 6500ms }
  - { before: db.statement, match: insert into grants, message: 2, do: kill }
variants:
  - name: kafkajs
    description: kafkajs commits when a whole batch is done, so a crash repeats the part of it that was.
    consumer: { command: node worker.js --handler plain --auto-ack }
    expect: [duplicate]
  - name: kafkajs, with an inbox
    description: The batch comes back, and the inbox knows what was done.
    fixes: kafkajs
    consumer: { command: node worker.js --handler inbox --auto-ack }
  - name: Java
    description: The Java client commits inside poll(), and only what earlier polls returned. A slow handler holds the commit back, so a crash repeats work.
    effects: &example-tables
      - name: points
        postgres: { setup: { file: ../examples/schema.sql }, query: select payment_id as id from grants }
    consumer:
      <<: &java
        cwd: ../examples/java-kafka
        build: sh build.sh
        env:
          JDBC_URL: jdbc:postgresql://${postgres.host}:${postgres.port}/${postgres.database}
          DB_USER: ${postgres.user}
          DB_PASSWORD: ${postgres.password}
          JDK_JAVA_OPTIONS: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
      command: java -cp 'target/classes:target/dependency/*' Worker
    expect: [duplicate]
  - name: Java, with an inbox
    description: The records come back, and the inbox knows what was done.
    fixes: Java
    effects: *example-tables
    consumer:
      <<: *java
      command: java -cp 'target/classes:target/dependency/*' Worker --inbox
  - name: librdkafka
    description: librdkafka stores an offset as it hands the record over, and a thread of its own commits it during the work. A crash then loses the record, inbox or not.
    effects: *example-tables
    consumer:
      <<: &python { cwd: ../examples/python-confluent-kafka, build: sh build.sh }
      command: .venv/bin/python worker.py
    expect: [lost]
  - name: librdkafka, storing the offset after the work
    description: With enable.auto.offset.store=false the timer can commit only what the handler has finished.
    fixes: librdkafka
    effects: *example-tables
    consumer:
      <<: *python
      command: .venv/bin/python worker.py --store-after-work
