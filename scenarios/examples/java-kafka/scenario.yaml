name: Java, kafka-clients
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
    JDBC_URL: jdbc:postgresql://${postgres.host}:${postgres.port}/${postgres.database}
    DB_USER: ${postgres.user}
    DB_PASSWORD: ${postgres.password}
    JDK_JAVA_OPTIONS: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC # it is started many times, and starts sooner so
effects:
  - name: points
    postgres:
      setup: { file: ../schema.sql }
      query: select payment_id as id from grants
sweep: [crash] # to be quick; the verdicts are the same with "all"
variants:
  - name: no inbox
    description: Offsets are committed up to five seconds after the work, so a crash repeats it.
    consumer: { command: java -cp 'target/classes:target/dependency/*' Worker }
    expect: [duplicate]
  - name: inbox
    description: The same settings are safe when the inbox row and the grant are one transaction.
    fixes: no inbox
    consumer: { command: java -cp 'target/classes:target/dependency/*' Worker --inbox }
