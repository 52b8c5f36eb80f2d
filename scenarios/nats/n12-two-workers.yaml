extends: ../consumers/_reference.yaml
name: Two workers
tags: [N12, nats]
broker: { kind: jetstream }
consumer: { replicas: 2 }
messages: { count: 6 }
faults: []
variants:
  - name: one durable
    description: Workers that share a durable share the work. Each message goes to one of them.
    consumer: { command: node worker.js --handler plain --work 50 }
    observe:
      - { that: each is delivered once, where: { kind: deliver }, count: 6 }
      - { that: both get some, where: { kind: deliver }, distinct: by, count: 2 }
  - name: two durables
    description: Each durable has its own place in the stream, and gets everything.
    consumer: { command: 'node worker.js --handler inbox --durable worker-${consumer.index}' }
    observe:
      - { that: the first gets all, where: { kind: deliver, consumer: worker-1 }, count: 6 }
      - { that: the second gets all, where: { kind: deliver, consumer: worker-2 }, count: 6 }
