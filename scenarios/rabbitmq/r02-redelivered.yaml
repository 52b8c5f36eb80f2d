extends: _rabbitmq.yaml
name: An unacked message comes back flagged
description: The connection closes before the ack. The broker requeues the message, and sets redelivered on it.
tags: [R2]
faults:
  - { before: ack, message: 3, do: cut, for: 100ms }
observe:
  - { that: it was first delivered unflagged, where: { kind: deliver, message: 3, redelivered: false }, count: 1 }
  - { that: it came back flagged, where: { kind: deliver, message: 3, redelivered: true }, count: 1 }
