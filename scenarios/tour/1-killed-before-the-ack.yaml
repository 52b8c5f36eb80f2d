extends: ../consumers/_reference.yaml
name: Killed before the ack
brokers: [rabbitmq, jetstream, kafka]
faults:
  - { before: ack, message: 2, do: kill }
variants:
  - name: plain handler
    description: The effect is committed and the ack is never sent, so the message comes back and is handled again.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: inbox handler
    description: The inbox row was committed with the effect, so the redelivery changes nothing.
    fixes: plain handler
