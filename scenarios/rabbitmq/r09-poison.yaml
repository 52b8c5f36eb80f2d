extends: _dead-letters.yaml
name: A message cannot be parsed
tags: [R9]
messages:
  except: { 2: { body: 'not JSON ${message.id}', poison: true } }
faults: []
variants:
  - name: requeued
    description: A classic queue puts a requeued message back at its head, without limit. With prefetch 1 nothing passes it.
    consumer: { command: node worker.js --handler inbox --prefetch 1 --retry-after 5 }
    observe:
      - { that: the message behind it waits, where: { kind: deliver, message: 3 }, count: 0 }
    expect: [poison-loop]
  - name: rejected to a dead-letter exchange
    description: It is set aside with the reason in x-death, and the queue moves on.
    fixes: requeued
    consumer: { command: node worker.js --handler inbox --prefetch 1 --attempts 1 }
    observe:
      - { that: x-death says rejected, where: { type: dead-letter, message: 2, reason: rejected }, count: 1 }
