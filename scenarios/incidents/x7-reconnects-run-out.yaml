# Reported as nats-io/nats.node#23.
extends: ../consumers/_reference.yaml
name: The broker is down for longer than the client reconnects
tags: [X7, incident]
broker: { kind: jetstream, consumer: { ack_wait: 1s } }
consumer: { cwd: ., env: { PORT: '${consumer.port}' } }
messages: { pace: one-by-one }
producer: { id: per-message, retries: 3 }
faults:
  - { before: publish, message: 2, do: restart-broker, for: 3s }
variants:
  - name: the close is ignored
    description: The client closes for good and throws nothing. The process lives on, so no supervisor steps in.
    consumer: { command: node x7-reconnects-run-out.js }
    observe:
      - { that: it is never started again, where: { type: process, state: started }, count: 1 }
    expect: [stuck]
  - name: it exits on the close
    description: The supervisor starts it again until the broker is back.
    fixes: the close is ignored
    consumer: { command: node x7-reconnects-run-out.js --exit-on-close }
