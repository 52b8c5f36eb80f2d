# Reported as spring-projects/spring-kafka#3019.
extends: ../../kafka/_kafka.yaml
name: An error handler commits, then seeks back
tags: [X3, incident]
messages: { count: 6, pace: backlog }
consumer:
  cwd: .
  build: sh build.sh
  env:
    JDBC_URL: jdbc:postgresql://${postgres.host}:${postgres.port}/${postgres.database}
    DB_USER: ${postgres.user}
    DB_PASSWORD: ${postgres.password}
    JDK_JAVA_OPTIONS: -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dorg.slf4j.simpleLogger.defaultLogLevel=warn
faults:
  # The member hears of the newcomer in its first batch, so the poll that gives it the second begins the rebalance.
  - { before: db.statement, message: 2, do: add-consumer }
  - { before: db.statement, message: 2, do: hold, until: rebalancing, for: 60s }
  # With two members on loopback, a rebalance could be over before the handler fails.
  - { before: db.statement, message: 2, do: latency, consumer: 1, direction: down, delay: 500ms, for: 2s }
  - { before: db.statement, message: 4, do: fail }
observe:
  - that: the error handler's commit throws before it is sent
    where: { kind: ack, offset: 3 }
    count: 0
variants:
  - name: commit, then seek
    description: >-
      During a rebalance the commit throws, and the seek is never reached. The member keeps its partition and its
      position, so its next commit covers the failed record.
    consumer: { command: java -cp 'target/classes:target/dependency/*' Plain }
    expect: [lost]
  - name: seek, then commit
    description: The commit throws all the same, but the position is already back at the failed record.
    fixes: commit, then seek
    consumer: { command: java -cp 'target/classes:target/dependency/*' Plain --mended }
  - name: Spring today
    description: Spring for Apache Kafka has mended this. Its error handler catches what its commit throws, and seeks back.
    fixes: commit, then seek
    consumer: { command: java -cp 'target/classes:target/dependency/*' Spring }
