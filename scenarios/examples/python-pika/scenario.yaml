name: Python, pika
tags: [example]
broker:
  kind: rabbitmq
messages:
  body: { payment_id: '${message.id}', points: 10 }
consumer:
  build: sh build.sh
  env:
    AMQP_URL: ${broker.url}
    QUEUE: ${broker.source}
    DATABASE_URL: ${postgres.url}
effects:
  - name: points
    postgres:
      setup: { file: ../schema.sql }
      query: select payment_id as id from grants
sweep: [crash, error] # to be quick; the verdicts are the same with "all"
variants:
  - name: auto_ack
    description: The broker forgets a message as it sends it, so a crash loses all that the consumer has been sent.
    consumer: { command: .venv/bin/python worker.py --auto-ack }
    expect: [lost]
  - name: inbox, then ack
    description: The inbox row and the grant are one transaction, and the ack follows it.
    fixes: auto_ack
    consumer: { command: .venv/bin/python worker.py }
