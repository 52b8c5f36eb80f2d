extends: ../consumers/_reference.yaml
name: A handler fails
tags: [N14, nats]
broker: { kind: jetstream, consumer: { ack_wait: 1h }, deadLetters: { advisories: GIVEN_UP } }
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: fail }
variants:
  - name: Nak
    description: The message comes back at once, with an hour of AckWait still to run.
    observe:
      - { that: it is naked, where: { kind: reject, message: 2, requeue: true }, count: 1 }
      - { that: it comes back, where: { kind: deliver, message: 2, deliveries: 2 }, count: 1 }
  - name: Term
    description: The message never comes back, even after a passing error. Only an advisory tells of it.
    consumer: { command: node worker.js --handler inbox --on-error reject }
    observe:
      - { that: it does not come back, where: { kind: deliver, message: 2 }, count: 1 }
      - { that: an advisory names it, where: { note: advisory, message: 2, advisory: MSG_TERMINATED }, count: 1 }
    expect: [dead-lettered]
