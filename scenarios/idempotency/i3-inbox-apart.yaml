extends: _idempotency.yaml
name: Killed between inbox row and effect
tags: [I3]
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: kill }
variants:
  - name: two commits
    description: The inbox row says that the message was handled, so the redelivery is skipped.
    consumer: { command: node worker.js --handler mark-first }
    expect: [lost]
  - name: one transaction
    description: The inbox row is rolled back with the effect, so the redelivery does both.
    fixes: two commits
