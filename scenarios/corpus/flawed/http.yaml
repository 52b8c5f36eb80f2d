extends: ../_http.yaml
name: Flawed HTTP call
tags: [flawed]
sweep: crash
variants:
  - name: a new key for each try
    description: The service honours Idempotency-Key, but never sees the same one twice.
    consumer: { command: node worker.js --handler charge --key random }
    sweep: error
    expect: [duplicate]
  - name: after the commit
    description: The inbox row is committed first, so a crash before the call has the redelivery skipped.
    consumer: { command: node worker.js --handler charge-after-commit }
    expect: [lost]
  - name: the status is not checked
    description: fetch does not throw on a 503.
    consumer: { command: node worker.js --handler charge-unchecked }
    sweep: error
    expect: [lost]
