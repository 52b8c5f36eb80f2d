name: Go, nats.go
tags: [example]
broker:
  kind: jetstream
messages:
  body: { payment_id: '${message.id}', points: 10 }
consumer:
  build: go build -buildvcs=false -o target/worker .
  env:
    NATS_URL: ${broker.url}
    NATS_STREAM: ${broker.stream}
    NATS_DURABLE: ${broker.group}
    DATABASE_URL: ${postgres.url}
effects:
  - name: points
    postgres:
      setup: { file: ../schema.sql }
      query: select payment_id as id from grants
sweep: all
variants:
  - name: check, then insert
    description: It survives every crash. But when one replica stalls after its check, another passes the same check.
    consumer: { command: target/worker -check-then-insert }
    expect: [duplicate]
  - name: inbox
    description: The inbox's primary key lets only one replica through.
    fixes: check, then insert
    consumer: { command: target/worker }
