extends: ../consumers/_reference.yaml
name: An item is left in the processing list
tags: [D2, redis]
broker: { kind: redis-list }
faults:
  - { before: db.commit, message: 2, do: kill }
variants:
  - name: nothing moves it back
    description: The item is safe in the processing list, and stays there for ever.
    myth: BLMOVE alone makes a list a reliable queue.
    consumer: { command: node worker.js --handler inbox --no-recovery }
    observe: [{ that: it is in the processing list, where: { type: state, processing: true, length: 1 } }]
    expect: [stuck]
  - name: recovered at start
    description: The next start moves it back to the queue.
    fixes: nothing moves it back
    observe: [{ that: it is moved back, where: { note: moved, message: 2 } }]
