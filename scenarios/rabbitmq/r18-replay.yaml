extends: _http.yaml
name: Dead letters are replayed
description: Two messages fail and are dead-lettered. Moved back once the service works again, each has one effect.
tags: [R18]
consumer: { command: node worker.js --handler charge-only --attempts 1 }
effects:
  - name: charge
    http: { replies: [{ messages: [2, 3], first: 1, status: 503 }] }
faults:
  - { after: reject, message: 3, do: replay-dead-letters }
observe:
  - { that: two were given up, where: { kind: reject, requeue: false }, count: 2 }
  - { that: no dead letter is left, where: { type: dead-letter }, count: 0 }
