extends: ../_corpus.yaml
name: Flawed acks
tags: [flawed]
sweep: crash
expect: [lost]
variants:
  - name: before the work
    description: The broker has forgotten the message when the work is cut off.
    consumer: { command: node worker.js --handler inbox --ack before }
  - name: automatic
    description: The broker forgets a message as it sends it. On Kafka, the client commits work that was not awaited.
    consumer: { command: node worker.js --handler inbox --auto-ack --no-await }
  - name: on a timer
    description: The ack comes last as long as the work is quick. Only a slow step shows that it does not wait.
    consumer: { command: node worker.js --handler inbox --ack timer }
  - name: cumulative, with handlers side by side
    description: It is safe with one message at a time. In a batch, the ack of a later message covers an unfinished one.
    brokers: [rabbitmq, { kind: jetstream, consumer: { ack_policy: all } }, kafka]
    consumer: { command: node worker.js --handler inbox --concurrency 3 --multiple --no-await }
  - name: on shutdown
    description: It survives any crash. But on SIGTERM it acknowledges what it has not finished.
    consumer: { command: node worker.js --handler inbox --ack-on-stop }
    sweep: terminate
