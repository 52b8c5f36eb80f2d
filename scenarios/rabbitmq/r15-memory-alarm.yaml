extends: _rabbitmq.yaml
name: A memory alarm outlasts the producer's time-out
tags: [R15]
producer: { timeout: 1s, retries: 5 }
faults:
  - { before: publish, message: 1, do: memory-alarm, for: 1500ms }
observe:
  - { that: the producer was blocked, where: { note: blocked } }
  - { that: both copies arrived, where: { kind: deliver, message: 3, redelivered: false }, min: 2 }
variants:
  - name: plain handler
    description: The broker stops reading, and refuses nothing. When the alarm clears, it reads both the publish and its retry.
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: inbox handler
    description: The second copy finds the inbox row of the first.
    fixes: plain handler
