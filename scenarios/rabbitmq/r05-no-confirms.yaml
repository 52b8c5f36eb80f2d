extends: _rabbitmq.yaml
name: The producer's connection is cut
tags: [R5]
faults:
  - { before: publish, message: 2, do: cut, for: 100ms }
variants:
  - name: no confirms
    description: publish() returns once the bytes are buffered. The producer never learns that they did not arrive.
    producer: { confirm: false }
    expect: [lost]
  - name: confirms and retries
    description: No confirm comes, so the producer publishes again.
    fixes: no confirms
    producer: { retries: 3 }
    observe:
      - { that: every message is confirmed, where: { outcome: confirmed }, distinct: message, count: 3 }
