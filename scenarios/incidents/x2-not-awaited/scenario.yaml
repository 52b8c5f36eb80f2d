# Reported as nestjs/nest#10617.
extends: ../../kafka/_kafka.yaml
name: A wrapper does not await the handler
tags: [X2, incident]
consumer: { cwd: . }
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: fail }
variants:
  - name: not awaited
    description: >-
      The wrapper returns to kafkajs while the handler is still running. kafkajs commits the offset, and the handler's
      error reaches only the log.
    consumer: { command: node wrapper.js }
    expect: [lost]
  - name: awaited
    description: The error reaches kafkajs, which commits only what came before, and fetches the record again.
    fixes: not awaited
    consumer: { command: node wrapper.js --mended }
  - name: NestJS today
    description: NestJS has mended this. It waits for an event's handlers, and passes their error on to kafkajs.
    fixes: not awaited
    consumer: { build: sh build.sh, command: node nest.js }
