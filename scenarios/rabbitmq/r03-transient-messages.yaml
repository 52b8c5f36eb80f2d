extends: _rabbitmq.yaml
name: A durable queue is restarted
tags: [R3]
messages: { pace: backlog }
faults:
  - { after: confirm, message: 3, do: restart-broker }
variants:
  - name: transient messages
    description: A durable queue survives a restart. Its transient messages do not, although they were confirmed.
    broker: { publish: { persistent: false } }
    expect: [lost]
  - name: persistent messages
    description: Both the queue and its messages are on disk.
    fixes: transient messages
