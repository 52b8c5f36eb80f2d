extends: ../_output.yaml
name: Flawed output
tags: [flawed]
sweep: crash
variants:
  - name: only for a new message
    description: The inbox row is committed first, so a crash before the publish has the redelivery skipped.
    consumer: { command: node worker.js --handler publish-if-new }
    expect: [lost]
  - name: on every delivery
    description: The publish and the ack are two steps.
    consumer: { command: node worker.js --handler publish-always }
    expect: [duplicate]
