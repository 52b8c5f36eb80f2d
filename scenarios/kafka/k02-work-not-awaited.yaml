extends: _kafka.yaml
name: Auto-commit, with work that is not awaited
tags: [K2]
faults:
  - { before: db.statement, match: insert into inbox, message: 2, do: hold, for: 1s }
  - { before: db.statement, match: insert into inbox, message: 2, do: kill }
variants:
  - name: auto-commit
    description: The client takes a record for done once the callback returns, and commits it while the work is still running.
    consumer: { command: node worker.js --handler inbox --auto-ack --no-await }
    expect: [lost]
  - name: commit after the work
    description: The offset is committed only when the record's work has finished.
    fixes: auto-commit
