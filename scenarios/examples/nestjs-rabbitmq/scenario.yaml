name: NestJS microservice
tags: [example]
broker:
  kind: rabbitmq
  source: payments
  declare: false
messages:
  id: uuid
  body:
    pattern: payment.succeeded
    data: { id: '${message.id}', points: 10 }
consumer:
  build: sh build.sh
  command: npm start
  env:
    AMQP_URL: ${broker.url}
    DATABASE_URL: ${postgres.url}
effects:
  - name: points
    postgres:
      query: select "paymentId" as id from grants # TypeORM makes the tables
sweep: [error] # to be quick; the verdicts are the same with "all"
variants:
  - name: the defaults
    description: The RabbitMQ transport consumes with noAck, so a crash or a failed handler loses the message.
    expect: [lost]
  - name: manual ack
    description: With noAck off, the handler acks after its transaction, and nacks if that fails.
    fixes: the defaults
    consumer:
      env: { MANUAL_ACK: 1 }
