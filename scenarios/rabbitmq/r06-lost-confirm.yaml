extends: _rabbitmq.yaml
name: A confirm is lost
producer: { retries: 3 }
faults:
  - { before: confirm, message: 2, do: cut, for: 100ms }
observe:
  - { that: the queue had two copies, where: { kind: deliver, message: 2, redelivered: false }, count: 2 }
variants:
  - name: plain handler
    description: The broker has the message and the producer cannot know it, so its retry puts a second copy in the queue.
    tags: [R6]
    consumer: { command: node worker.js --handler plain }
    expect: [duplicate]
  - name: inbox handler
    description: The second copy finds the inbox row of the first.
    tags: [R6]
    fixes: plain handler
  - name: dedupe on a stable message_id
    description: RabbitMQ does not dedupe on message_id. A consumer can, if the producer keeps the id when it retries.
    tags: [R19]
    fixes: plain handler
    producer: { id: per-message }
    consumer: { command: node worker.js --handler inbox-by-publish-id }
