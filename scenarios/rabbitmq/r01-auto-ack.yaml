extends: _rabbitmq.yaml
name: Auto-ack
tags: [R1]
variants:
  - name: killed
    description: With auto-ack the broker forgets a message as it sends it. What the consumer had not finished is gone.
    consumer: { command: node worker.js --handler inbox --auto-ack }
    faults: &kill
      - { before: db.commit, message: 2, do: kill }
    expect: [lost]
  - name: killed, with manual acks
    description: The broker keeps each message until its ack, and requeues it when the connection closes.
    fixes: killed
    faults: *kill
  - name: deployed
    description: >-
      Prefetch does not apply to auto-ack, so the whole backlog is in the consumer's memory. It drains on SIGTERM, and
      the grace period ends first.
    messages: &backlog { count: 12, pace: backlog }
    consumer: { command: node worker.js --handler inbox --work 100 --auto-ack }
    faults: &deploy
      - { after: db.commit, message: 2, do: terminate, grace: 300ms }
    expect: [lost]
  - name: deployed, with manual acks
    description: What the old process had no time for goes to the new one.
    fixes: deployed
    messages: *backlog
    consumer: { command: node worker.js --handler inbox --work 100 }
    faults: *deploy
