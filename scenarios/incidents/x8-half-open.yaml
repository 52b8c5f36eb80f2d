# Reported as redis/ioredis#1888.
extends: ../consumers/_reference.yaml
name: The connection goes half-open during a blocking read
tags: [X8, incident]
broker: { kind: redis-stream }
consumer: { cwd: . }
messages: { pace: one-by-one, every: 100ms }
faults:
  - { before: publish, message: 2, do: half-open, link: broker }
variants:
  - name: no deadline
    description: A read that may block for ever looks the same as a dead connection. No error ever comes.
    consumer: { command: node x8-half-open.js 0 }
    expect: [stuck]
  - name: blockingTimeout
    description: ioredis ends the read with null, but keeps the dead socket, and sends the next command into it.
    consumer: { command: 'node x8-half-open.js 0 ''{"blockingTimeout":500}''' }
    expect: [stuck]
  - name: socketTimeout
    description: The read blocks for less than socketTimeout, so a longer silence can only be a dead socket. It is replaced.
    fixes: no deadline
    consumer: { command: 'node x8-half-open.js 200 ''{"socketTimeout":1500}''' }
