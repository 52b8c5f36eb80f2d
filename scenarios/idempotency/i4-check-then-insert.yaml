extends: _idempotency.yaml
name: Two consumers hold one message
tags: [I4]
faults:
  - { before: db.statement, match: insert into grants, message: 2, do: stall }
variants:
  - name: SELECT, then insert
    description: Each looks, finds nothing, and inserts.
    consumer: { command: node worker.js --handler check-then-insert }
    expect: [duplicate]
  - name: unique key with ON CONFLICT
    description: The second waits for the first one's transaction, and then finds the row.
    fixes: SELECT, then insert
