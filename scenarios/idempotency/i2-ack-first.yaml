extends: _idempotency.yaml
name: Killed between ack and effect
tags: [I2]
faults:
  - { before: db.commit, message: 2, do: kill }
variants:
  - name: ack first
    description: The broker has forgotten the message and the effect has not committed. An inbox cannot help.
    consumer: { command: node worker.js --handler inbox --ack before }
    expect: [lost]
  - name: ack last
    description: The broker still owes the message, and sends it again.
    fixes: ack first
