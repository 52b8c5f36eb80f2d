extends: ../consumers/_reference.yaml
name: A durable outlives its client
tags: [N11, nats]
broker: { kind: jetstream }
messages: { count: 4 }
faults:
  - { before: db.commit, message: 3, do: kill }
observe:
  - { that: the first is not sent again, where: { kind: deliver, message: 1 }, count: 1 }
  - { that: the second is not sent again, where: { kind: deliver, message: 2 }, count: 1 }
  - { that: the new process gets the rest, where: { kind: ack, by: consumer-1.2 }, count: 2 }
  - { that: nothing is left unacknowledged, where: { type: state, num_ack_pending: 0, num_pending: 0 } }
variants:
  - name: pull
    description: The server keeps the ack floor, and the next process pulls from after it.
  - name: push
    description: The server pushes from after the ack floor, once somebody listens again.
    broker: { consumer: { deliver_subject: '${broker.source}_push' } }
