extends: _rabbitmq.yaml
name: Persistent messages are restarted
tags: [R4]
messages: { pace: backlog }
faults:
  - { after: confirm, message: 3, do: restart-broker }
variants:
  - name: transient queue
    description: The queue is gone after the restart, and its persistent messages with it. Declared again, it is empty.
    broker: { queue: { durable: false } }
    expect: [lost]
  - name: durable queue
    description: The queue is recovered with its messages.
    fixes: transient queue
