extends: _rabbitmq.yaml
name: A publisher floods a broker in a container
tags: [R20, memory-limit]
broker: { memoryLimit: 400MB, publish: { persistent: false } }
messages: { pace: backlog }
faults:
  - { after: confirm, message: 3, do: flood }
variants:
  - name: the default watermark
    description: >-
      The watermark is a share of the host's memory, which is above the container's limit. The kernel kills the broker
      before any alarm, and its transient messages go with it.
    observe:
      - { that: it was killed without an alarm, where: { note: flood, alarm: false } }
    expect: [lost]
  - name: an absolute watermark
    description: The alarm comes first, and blocks the publisher.
    fixes: the default watermark
    broker: { config: { vm_memory_high_watermark.absolute: 240MB } }
    observe:
      - { that: the alarm stopped the flood, where: { note: flood, alarm: true } }
