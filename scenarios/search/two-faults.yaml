# Each of these passes every sweep. `ackproof explore` on this file finds the two faults that break it.
extends: ../consumers/_reference.yaml
name: It takes two faults
broker: { kind: jetstream, consumer: { ack_wait: 3s } }
effects:
  - name: points
    postgres:
      setup: |
        create table grants (payment_id text, points int);
        create table inbox (id text primary key);
        create table attempts (id text primary key, n int)
      query: select payment_id as id from grants
expect: [lost]
variants:
  - name: giving up on a redelivery
    description: A crash uses up the one retry, so the first real error drops the message.
    tags: [give-up]
    consumer: { command: node worker.js --handler give-up-on-redelivery }
    faults:
      - { before: db.commit, message: 1, do: kill }
      - { before: db.commit, message: 1, nth: 2, do: fail }
  - name: a fallback without a transaction
    description: After an error the inbox row and the effect are written apart, and a crash falls between them.
    tags: [fallback]
    consumer: { command: node worker.js --handler fallback }
    faults:
      - { before: db.statement, match: insert into inbox, message: 1, do: fail }
      - { before: db.statement, match: insert into grants, message: 1, do: kill }
  - name: a limit on attempts
    description: Two crashes make an ordinary message look like one that causes them, and it is skipped.
    tags: [attempts]
    consumer: { command: node worker.js --handler two-attempts }
    faults:
      - { before: db.statement, match: insert into grants, message: 1, do: kill }
      - { before: db.statement, match: insert into grants, message: 1, do: kill }
