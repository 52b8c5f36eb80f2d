extends: ../consumers/_reference.yaml
name: The server restarts with a backlog
tags: [N9, nats]
messages: { pace: backlog }
faults:
  - { after: confirm, message: 3, do: restart-broker }
variants:
  - name: memory storage
    description: Even a graceful restart takes the stream with it. The consumer declares it again, empty.
    broker: { kind: jetstream, stream: { storage: memory } }
    consumer: { command: 'node worker.js --handler inbox --declare memory --durable ${broker.group}' }
    expect: [lost]
  - name: file storage
    description: The stream and its messages are read back from the disk.
    fixes: memory storage
    broker: { kind: jetstream, stream: { storage: file } }
    consumer: { command: 'node worker.js --handler inbox --declare file --durable ${broker.group}' }
