extends: _http.yaml
name: Requeue once, then dead-letter
tags: [R12]
faults: []
variants:
  - name: one 503
    description: The redelivery succeeds.
    observe:
      - { that: it was requeued once, where: { kind: reject, message: 3, requeue: true }, count: 1 }
  - name: two 503s
    description: The second failure comes on a flagged delivery, so the consumer gives the message up.
    effects:
      - name: charge
        http: { replies: [{ messages: [3], first: 2, status: 503 }] }
    observe:
      - { that: it failed twice, where: { kind: reject, message: 3 }, count: 2 }
    expect: [dead-lettered]
