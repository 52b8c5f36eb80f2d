extends: _dead-letters.yaml
name: The broker dead-letters by itself
tags: [R11]
consumer: { command: node worker.js --handler inbox --prefetch 1 --retry-after 5 }
faults: []
variants:
  - name: a TTL
    description: Messages that wait behind a slow one expire, without ever being delivered.
    broker: { queue: { arguments: { x-message-ttl: 500 } } }
    messages: { pace: together }
    faults:
      - { before: db.commit, message: 1, do: hold, for: 1s }
    observe:
      - { that: x-death says expired, where: { type: dead-letter, reason: expired }, count: 2 }
    expect: [dead-lettered]
  - name: a length limit
    description: A full queue makes room by dropping its oldest message, and confirms the new one.
    broker: { queue: { arguments: { x-max-length: 2 } } }
    messages: { pace: backlog }
    observe:
      - { that: x-death says maxlen, where: { type: dead-letter, message: 1, reason: maxlen }, count: 1 }
    expect: [dead-lettered]
  - name: a delivery limit
    description: A quorum queue ends the loop of a poison message. A limit of 3 allows three redeliveries after the first.
    broker: { queue: { type: quorum, arguments: { x-delivery-limit: 3 } } }
    messages:
      except: { 2: { body: 'not JSON ${message.id}', poison: true } }
    observe:
      - { that: x-death says delivery_limit, where: { type: dead-letter, message: 2, reason: delivery_limit } }
      - { that: it was delivered four times, where: { kind: deliver, message: 2 }, count: 4 }
