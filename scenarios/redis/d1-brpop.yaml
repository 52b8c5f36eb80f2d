extends: ../consumers/_reference.yaml
name: A list worker is killed with an item in hand
tags: [D1, redis]
broker: { kind: redis-list }
faults:
  - { before: db.commit, message: 2, do: kill }
variants:
  - name: BRPOP
    description: The item left Redis when it was popped, and was only in the worker's memory.
    consumer: { command: node worker.js --handler inbox --auto-ack }
    expect: [lost]
  - name: BLMOVE
    description: The item waits in a processing list, from which the next start moves it back.
    fixes: BRPOP
