extends: _kafka.yaml
name: Read, process, write
tags: [K10]
consumer:
  env: { BROKER_OUTPUT: '${broker.source}.out', DATABASE_URL: null }
effects:
  - { name: output, output: { to: '${broker.source}.out' } }
sweep: [crash]
variants:
  - name: without a transaction
    description: The output and the offset are written one after the other, and a crash between them repeats the output.
    consumer: { command: node worker.js --handler publish }
    expect: [duplicate]
  - name: in a transaction
    description: The output and the offset are committed together, so a read_committed reader sees each output once, wherever the crash comes.
    fixes: without a transaction
    consumer: { command: node worker.js --handler publish --transactional }
