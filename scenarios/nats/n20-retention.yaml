extends: ../consumers/_reference.yaml
name: Retention
tags: [N20, nats]
broker: { kind: jetstream }
faults: []
variants:
  - name: limits
    description: An ack moves the durable on, and the message stays.
    observe: [{ that: the first message is still there, where: { type: state, first_seq: 1 } }]
  - name: interest
    description: A message goes once every consumer has acknowledged it.
    broker: { stream: { retention: interest } }
    observe: &empty [{ that: the stream is empty, where: { type: state, messages: 0 } }]
  - name: work queue
    description: A message goes with its ack.
    broker: { stream: { retention: workqueue } }
    observe: *empty
  - name: max_age passes while the consumer is away
    description: Limits apply to a work queue too. A message expires though nobody has had it, and nobody is told.
    broker: { stream: { retention: workqueue, max_age: 1s } }
    faults: [{ before: publish, message: 2, do: kill, for: 2s }]
    expect: [lost]
